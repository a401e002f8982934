//! The last fields of a suggestion form, which depend on who submits it.

use hamcod_core::Suggestion;
use leptos::prelude::*;

use crate::textarea::escape_text;

#[derive(Clone, Debug)]
pub enum Submitter {
    /// Must enter an email address and confirm it by mail.
    Unverified {
        email: String,
    },
    /// Is already verified, or needs no verification.
    Direct,
    Moderator,
}

/// The note, the email address and the submit button.
#[component]
pub fn SubmitterFields(
    submitter: Submitter,
    /// `None` for a vote, which has no note.
    note: Option<String>,
    /// The button's label if the form takes effect immediately.
    action_label: &'static str,
) -> AnyView {
    let note = note.filter(|_| !matches!(submitter, Submitter::Moderator));
    let (email, button_label, hint) = match submitter {
        Submitter::Unverified { email } => (Some(email), "Send me the link", None),
        _ if note.is_none() => (None, action_label, None),
        _ => (None, "Send to the moderators", Some("Nothing changes until one of them agrees.")),
    };
    let email_field = email.map(|email| {
        view! {
            <label class="field">
                "Your email address"
                <small>
                    "We send a link to confirm, and later any outcome. No moderator sees the address, and you can erase it."
                </small>
                <input type="email" name="email" value=email required autocomplete="email" />
            </label>
        }
    });
    let note_field = note.map(|note| {
        view! {
            <label class="field">
                "Note for the moderators" <small>"Optional."</small>
                <textarea
                    name="note"
                    rows="2"
                    maxlength=Suggestion::MAX_NOTE_CHARS.to_string()
                    inner_html=escape_text(&note)
                ></textarea>
            </label>
        }
    });
    view! {
        {note_field}
        {email_field}
        <div class="buttons">
            <button class="primary">{button_label}</button>
            {hint.map(|hint| view! { <small>{hint}</small> })}
        </div>
    }
    .into_any()
}
