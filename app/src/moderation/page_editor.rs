//! Editing a page's listings.

use hamcod_core::{CategoryPath, Document, ListingSummary};
use leptos::prelude::*;

use super::content::{EmptyState, TitledSection};
use super::form::{ActionButton, FormContext, InlineCategoryField, PostForm, SubmitButton};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::form::{HiddenInput, TextAreaField, TextField};
use crate::components::listing::ListingBadges;
use crate::components::navigation::CategoryLink;
use crate::routes::build_listing_action_path;

pub struct PageEditor {
    pub title: String,
    /// The listings in the moderator's branch, with their text as stored. A page in the inbox has
    /// one at the root.
    pub listings: Vec<(CategoryPath, ListingSummary)>,
    /// The text overrides that belong to no listing.
    pub private_text_overrides: Vec<Document>,
    /// `None` if the moderator may not read notes.
    pub note: Option<String>,
}

impl Panel for PageEditor {
    fn get_tab(&self) -> Tab {
        Tab::Categories
    }

    fn get_title(&self) -> String {
        self.title.clone()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let listings =
            self.listings.iter().map(|(path, listing)| render_listing(context, path, listing));
        let note_form = self
            .note
            .as_deref()
            .zip(self.listings.first())
            .map(|(note, (_, listing))| render_note_form(context, listing, note));
        view! {
            {self
                .listings
                .is_empty()
                .then(|| {
                    view! {
                        <EmptyState text="It is listed nowhere in your part of the directory." />
                    }
                })}
            {listings.collect_view()}
            {note_form}
            {self.private_text_overrides.iter().map(render_private_text).collect_view()}
        }
        .into_any()
    }
}

fn render_note_form(context: FormContext<'_>, listing: &ListingSummary, note: &str) -> AnyView {
    view! {
        <TitledSection title="Note" hint="Only moderators of the whole directory can see it.">
            <PostForm context action=build_listing_action_path("note") class="stack">
                <HiddenInput name="spot" value=listing.listing_key().to_string() />
                <TextAreaField label="Your note" name="note" value=note />
                <SubmitButton label="Save note" />
            </PostForm>
        </TitledSection>
    }
    .into_any()
}

fn render_private_text(document: &Document) -> AnyView {
    let tags = document
        .tags
        .iter()
        .map(|tag| view! { <span class="badge tag">{format!("#{tag}")}</span> });
    view! {
        <TitledSection
            title="Private bookmark"
            hint="Only moderators of the whole directory can see this. It is kept with the page, and exported with it."
        >
            <div class="heading">
                <h3>{document.display_title()}</h3>
                {tags.collect_view()}
            </div>
            <p>{document.summary()}</p>
        </TitledSection>
    }
    .into_any()
}

fn render_listing(
    context: FormContext<'_>,
    path: &CategoryPath,
    listing: &ListingSummary,
) -> AnyView {
    let links = context.links;
    let render_key_input =
        || view! { <HiddenInput name="spot" value=listing.listing_key().to_string() /> };
    let is_listed = !path.is_root();
    let heading = if is_listed {
        view! {
            "In "
            <CategoryLink links path />
        }
        .into_any()
    } else {
        "In the inbox".into_any()
    };
    let render_destination_form = |verb: &str, label, button_label| {
        let id = format!("{verb}-{}", listing.category);
        view! {
            <PostForm context action=build_listing_action_path(verb)>
                {render_key_input()}
                <InlineCategoryField links id label button_label />
            </PostForm>
        }
    };
    let actions = [
        (is_listed && !listing.featured, "feature", "Feature"),
        (listing.featured, "unfeature", "Stop featuring"),
        (listing.private, "publish", "Publish"),
        (!listing.private, "hide", "Make private"),
        (true, "remove", "Remove"),
        (true, "off_topic", "Remove as off topic"),
    ];
    let buttons = actions.into_iter().filter(|&(applies, ..)| applies).map(|(_, verb, label)| {
        view! { <ActionButton context action=build_listing_action_path(verb) label /> }
    });
    view! {
        <section class="panel">
            <div class="heading">
                <h2>{heading}</h2>
                <ListingBadges links listing />
            </div>
            <div class="halves">
                <PostForm context action=build_listing_action_path("edit") class="stack">
                    {render_key_input()}
                    {listing
                        .url
                        .as_ref()
                        .map(|url| {
                            view! { <TextField label="Address" name="url" value=url.as_str() /> }
                        })}
                    <TextField label="Title" name="title" value=&listing.title />
                    <TextAreaField
                        label="Description"
                        name="description"
                        value=&listing.description
                    />
                    <TextField
                        label="Tags, separated by commas"
                        name="tags"
                        value=listing.tags.join(", ")
                    />
                    <SubmitButton label="Save" />
                </PostForm>
                <div class="stack">
                    {render_destination_form("move", "Move it to", "Move")}
                    {is_listed.then(|| render_destination_form("copy", "Also list it in", "Add"))}
                    <PostForm context action=build_listing_action_path("remove") class="buttons">
                        {render_key_input()}
                        {buttons.collect_view()}
                    </PostForm>
                </div>
            </div>
        </section>
    }
    .into_any()
}
