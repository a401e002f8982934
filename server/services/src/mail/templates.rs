//! Renders the subject and body of each `EmailKind`.

use anyhow::Result;
use chrono::TimeDelta;
use hamcod_core::{
    Actor, Audience, CategoryId, Email, ListingOrder, ListingSummary, PageStatus, SuggestedChange,
    Suggestion, SuggestionId, SuggestionKind, SuggestionState, User, UserId, VerifiedVisitor,
    format_count, truncate_text,
};
use hamcod_directory::Directory;
use hamcod_directory::settings::Settings;
use hamcod_store::{EmailKind, TokenPurpose};

pub struct RenderedEmail {
    pub to: Email,
    pub subject: String,
    pub body: String,
    /// The main link in the body.
    pub link: String,
    /// The suggestion whose outcome it reports, and the change that decided it.
    pub decision: Option<(SuggestionId, u64)>,
}

/// `None` if the email is obsolete.
pub async fn render_email(
    directory: &Directory,
    kind: &EmailKind,
) -> Result<Option<RenderedEmail>> {
    match kind {
        EmailKind::Confirm(suggestion) => render_confirmation(directory, *suggestion).await,
        EmailKind::SignIn(user) => render_sign_in(directory, *user).await,
        EmailKind::Outcome(decided) => render_outcome(directory, *decided).await,
        EmailKind::Reminder(user) => render_reminder(directory, *user).await,
    }
}

pub fn render_test_email(settings: &Settings, to: Email) -> RenderedEmail {
    let (name, link) = (&settings.name, settings.site_url() + "/");
    let body =
        format!("Mail from {name} gets through. The links in it will begin like this:\n\n{link}\n");
    RenderedEmail { to, subject: format!("A test mail from {name}"), body, link, decision: None }
}

async fn render_confirmation(
    directory: &Directory,
    id: SuggestionId,
) -> Result<Option<RenderedEmail>> {
    let suggestion = directory.store().get::<Suggestion>(&id).await?;
    let Some(suggestion @ Suggestion { state: SuggestionState::Unconfirmed, email: Some(to), .. }) =
        &suggestion
    else {
        return Ok(None);
    };
    // Anyone can trigger this email to any address, so it contains no submitted text.
    let change = match suggestion.change {
        SuggestedChange::Add { .. } => "Add a site".to_owned(),
        _ => describe_change(directory, suggestion, &suggestion.change).await?,
    };
    let link = directory
        .state
        .get_public_links()
        .build_confirmation_url(&directory.auth.issue_token(TokenPurpose::Confirm(id)).await?);
    let name = &directory.settings().name;
    let lifetime = format_duration(directory.state.get_token_lifetime(TokenPurpose::Confirm(id)));
    let body = format!(
        "You made a suggestion to {name}:\n\n{change}\n\n\
         To make it count, open this link and press Confirm:\n\n{link}\n\n\
         The link works for {lifetime}. If this was not you, do nothing:\n\
         the suggestion and your address will be erased.\n"
    );
    Ok(Some(RenderedEmail {
        to: to.clone(),
        subject: format!("Confirm your suggestion to {name}"),
        body,
        link,
        decision: None,
    }))
}

async fn render_sign_in(directory: &Directory, id: UserId) -> Result<Option<RenderedEmail>> {
    let Some(user) = directory.store().get::<User>(&id).await? else {
        return Ok(None);
    };
    let link = directory
        .state
        .get_public_links()
        .build_sign_in_url(&directory.auth.issue_token(TokenPurpose::SignIn(id)).await?);
    let name = &directory.settings().name;
    let lifetime = format_duration(directory.state.get_token_lifetime(TokenPurpose::SignIn(id)));
    let body = format!(
        "Open this link to sign in to {name}:\n\n{link}\n\n\
         It works once, within {lifetime}. If you did not ask for it, do nothing.\n"
    );
    Ok(Some(RenderedEmail {
        to: user.email,
        subject: format!("Sign in to {name}"),
        body,
        link,
        decision: None,
    }))
}

async fn render_outcome(directory: &Directory, id: SuggestionId) -> Result<Option<RenderedEmail>> {
    let store = directory.store();
    let Some(suggestion @ Suggestion { visitor: Some(visitor_id), .. }) = store.get(&id).await?
    else {
        return Ok(None);
    };
    let is_mailed = suggestion.mailed_decision == Some(suggestion.decision_change);
    let visitor = store.get::<VerifiedVisitor>(&visitor_id).await?;
    let Some(visitor) = visitor.filter(|_| suggestion.state.is_outcome() && !is_mailed) else {
        return Ok(None);
    };
    let suggested = suggestion.original_change.as_ref().unwrap_or(&suggestion.change);
    let (outcome, (result, category)) = match suggestion.state {
        SuggestionState::Approved
            if suggested.to().is_some_and(|to| Some(to) != suggestion.change.to())
                || suggested.kind() == SuggestionKind::Delete
                    && suggestion.original_change.is_some() =>
        {
            ("handled differently", describe_result(directory, &suggestion.change).await?)
        }
        SuggestionState::Approved => {
            ("approved", describe_result(directory, &suggestion.change).await?)
        }
        _ => {
            let category = suggested.from().unwrap_or(CategoryId::ROOT);
            ("declined", ("Thank you for taking the trouble.".to_owned(), category))
        }
    };
    let name = &directory.settings().name;
    let change = describe_change(directory, &suggestion, suggested).await?;
    let tree = directory.tree();
    let path = tree.path(tree.find_visible_ancestor(category, Audience::Visitors));
    let link = directory.state.get_public_links().build_category_url(&path);
    let correction = match suggestion.mailed_decision {
        Some(_) => "This replaces our earlier mail about it.\n\n",
        None => "",
    };
    let subject = format!("Your suggestion to {name} was {outcome}");
    let body = format!(
        "{subject}:\n\n{change}\n\n{correction}{result}\n\n{link}\n\n\
         To have your address erased, press \"Forget me\" at the foot of the site,\n\
         in the browser where you confirmed, or reply to this mail.\n"
    );
    Ok(Some(RenderedEmail {
        to: visitor.email,
        subject,
        body,
        link,
        decision: Some((id, suggestion.decision_change)),
    }))
}

/// Describes where the page of an approved suggestion is publicly listed, and returns the category
/// to link to.
async fn describe_result(
    directory: &Directory,
    change: &SuggestedChange,
) -> Result<(String, CategoryId)> {
    let page =
        directory.queries.get_current_pages(vec![change.page()]).await?.remove(&change.page());
    let tree = directory.tree();
    let is_in_inbox = page.as_ref().is_some_and(|page| {
        matches!(page.state.status, PageStatus::Inbox(_)) && !page.state.private
    });
    let page = page.and_then(|page| page.filter_for_audience(Audience::Visitors, &tree));
    let listings = page.as_ref().map(|page| page.state.listings()).unwrap_or_default();
    let destination = change.to().map(|to| tree.resolve_merges(to));
    let listing =
        listings.iter().find(|listing| Some(listing.category) == destination).or(listings.first());
    let origin = change.from().unwrap_or(CategoryId::ROOT);
    Ok(match listing {
        Some(listing) => {
            let path = tree.path(listing.category).names().join(" > ");
            (format!("The site is now listed in {path}."), listing.category)
        }
        None if is_in_inbox => {
            ("The site will be listed once a category has been found for it.".into(), origin)
        }
        None => ("The site is not listed publicly now.".into(), origin),
    })
}

async fn render_reminder(directory: &Directory, id: UserId) -> Result<Option<RenderedEmail>> {
    let Some(user) =
        directory.store().get::<User>(&id).await?.filter(|user| user.role.branch().is_some())
    else {
        return Ok(None);
    };
    let (to, actor) = (user.email.clone(), Actor::User(user));
    let pending = directory.queries.list_suggestions(&actor, SuggestionState::Pending).await?.len();
    let held = directory.queries.list_suggestions(&actor, SuggestionState::Held).await?.len();
    let inbox = directory
        .listing_cache
        .list_pages(CategoryId::ROOT, ListingOrder::Best, actor.audience())
        .await?
        .len();
    let queues = [
        (pending, "suggestion", "suggestions"),
        (inbox, "page in the inbox", "pages in the inbox"),
        (held, "submission set aside as spam", "submissions set aside as spam"),
    ];
    let queues = queues.into_iter().filter(|queue| queue.0 > 0);
    let queues: Vec<_> = queues
        .map(|(count, singular, plural)| format_count(count as u64, singular, plural))
        .collect();
    let (name, links) = (&directory.settings().name, directory.state.get_public_links());
    let (link, people) = (links.build_url("/moderate"), links.build_url("/moderate/people"));
    Ok(queues.first().map(|first| RenderedEmail {
        to,
        subject: format!("Waiting at {name}: {first}"),
        body: format!(
            "Waiting for you at {name}:\n\n- {}\n\n{link}\n\nYou can turn this mail off at {people}\n",
            queues.join("\n- ")
        ), link, decision: None }))
}

async fn describe_change(
    directory: &Directory,
    suggestion: &Suggestion,
    change: &SuggestedChange,
) -> Result<String> {
    let page = directory.queries.get_suggestion_page(suggestion, &Actor::Visitor).await?;
    let title = truncate_text(
        &ListingSummary::new(&page, change.from().unwrap_or(CategoryId::ROOT)).title,
        60,
    );
    let tree = directory.tree();
    // The category may have been hidden since.
    let format_path =
        |id| tree.path(tree.find_visible_ancestor(id, Audience::Visitors)).names().join(" > ");
    Ok(match *change {
        SuggestedChange::Move { from, to, .. } => {
            format!("Move \"{title}\"\nfrom {}\nto {}", format_path(from), format_path(to))
        }
        SuggestedChange::Flag { from, .. } => {
            format!("\"{title}\" is misfiled\nin {}", format_path(from))
        }
        SuggestedChange::Delete { from, .. } => {
            format!("Remove \"{title}\"\nfrom {}", format_path(from))
        }
        SuggestedChange::Vote { .. } => format!("Recommend \"{title}\""),
        SuggestedChange::Add { to, .. } if to.is_root() => format!("Add \"{title}\""),
        SuggestedChange::Add { to, .. } => format!("Add \"{title}\"\nto {}", format_path(to)),
    })
}

fn format_duration(duration: TimeDelta) -> String {
    match (duration.num_days(), duration.num_hours()) {
        (days @ 2.., _) => format_count(days.unsigned_abs(), "day", "days"),
        (_, hours @ 2..) => format_count(hours.unsigned_abs(), "hour", "hours"),
        _ => format_count(duration.num_minutes().unsigned_abs().max(1), "minute", "minutes"),
    }
}
