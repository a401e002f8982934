//! Users and their tokens, and erasing a visitor's data.

use hamcod_core::{Email, TokenInfo, UserInfo};
use leptos::prelude::*;

use super::content::{IntroParagraph, TitledSection};
use super::form::{
    ActionButton, CategoryField, FormContext, PostForm, RadioGroup, RadioOption, SubmitButton,
};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::form::{HiddenInput, TextField};
use crate::format::format_timestamp;
use crate::routes::{self, build_user_action_path};

const ROLES: &[RadioOption<'_>] = &[
    RadioOption { value: "moderator", label: "Moderator", description: "keeps a branch, or all" },
    RadioOption { value: "admin", label: "Admin", description: "also manages people" },
    RadioOption { value: "member", label: "Member", description: "reads a private directory" },
];

pub struct UsersPanel {
    pub viewer_email: Option<Email>,
    pub is_admin: bool,
    pub sends_mail: bool,
    pub users: Vec<UserInfo>,
    /// The result of the previous action.
    pub message: Option<&'static str>,
}

/// A sign-in link or an API token, which is shown only once.
pub struct SecretPanel {
    pub heading: &'static str,
    pub instructions: &'static str,
    pub secret: String,
}

/// Asks before a user is removed, which cannot be undone.
pub struct UserRemovalPanel {
    pub email: Email,
}

impl Panel for UsersPanel {
    fn get_tab(&self) -> Tab {
        Tab::Users
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        view! {
            {self
                .message
                .map(|message| {
                    view! {
                        <p class="done" role="status">
                            {message}
                        </p>
                    }
                })}
            {self.users.iter().map(|user| self.render_user(context, user)).collect_view()}
            {self.is_admin.then(|| render_admin_forms(context))}
        }
        .into_any()
    }
}

impl UsersPanel {
    fn render_user(&self, context: FormContext<'_>, user: &UserInfo) -> AnyView {
        let render_token = |token: &TokenInfo| {
            let created = format_timestamp(token.created_at);
            let expires = format_timestamp(token.expires_at);
            view! {
                <li>
                    <div>
                        <p>{format!("{} {}", token.kind, token.id)}</p>
                        <small>{format!("Made {created}; ends {expires}")}</small>
                    </div>
                    <PostForm context action=build_user_action_path("revoke")>
                        <HiddenInput name="id" value=&token.id />
                        <SubmitButton label="Revoke" />
                    </PostForm>
                </li>
            }
        };
        let render_button = |verb: &str, label: &str| {
            view! { <ActionButton context action=build_user_action_path(verb) label /> }
        };
        let buttons = if self.viewer_email.as_ref() == Some(&user.email) {
            let (verb, label) = if user.wants_reminders {
                ("stop_reminders", "Stop the daily mail")
            } else {
                ("start_reminders", "Start the daily mail")
            };
            let reminders_button = self.sends_mail.then(|| render_button(verb, label));
            (render_button("create_token", "Make an API token"), reminders_button).into_any()
        } else {
            view! { <button>"Remove this user…"</button> }.into_any()
        };
        view! {
            <section class="panel">
                <div class="heading">
                    <h2>{user.email.to_string()}</h2>
                    <span class="badge">{user.describe_role()}</span>
                </div>
                <ul class="rows">{user.tokens.iter().map(render_token).collect_view()}</ul>
                <PostForm context action=routes::USER_REMOVAL_PREVIEW class="buttons">
                    <HiddenInput name="email" value=user.email.as_str() />
                    {buttons}
                </PostForm>
            </section>
        }
        .into_any()
    }
}

fn render_admin_forms(context: FormContext<'_>) -> AnyView {
    view! {
        <div class="halves">
            <TitledSection
                title="Add a user, or change a role"
                hint="You get a link to pass on, which signs them in once."
            >
                <PostForm context action=build_user_action_path("add") class="stack">
                    <TextField label="Email address" name="email" />
                    <RadioGroup name="role" legend="Role" options=ROLES />
                    <CategoryField
                        links=context.links
                        id="branch"
                        label="A moderator’s branch, or empty for the whole directory"
                    />
                    <SubmitButton label="Add" />
                </PostForm>
            </TitledSection>
            <TitledSection title="Erase a reader" hint="Their address and their votes go for good.">
                <PostForm context action=build_user_action_path("forget") class="line">
                    <TextField label="Their email address" name="email" />
                    <SubmitButton label="Erase" />
                </PostForm>
            </TitledSection>
        </div>
    }
    .into_any()
}

impl Panel for SecretPanel {
    fn get_tab(&self) -> Tab {
        Tab::Users
    }

    fn get_title(&self) -> String {
        self.heading.to_owned()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        view! {
            <IntroParagraph text=self.instructions />
            <pre>{self.secret}</pre>
            <a class="button" href=context.links.build_url(routes::USERS)>
                "Back to People"
            </a>
        }
        .into_any()
    }
}

impl Panel for UserRemovalPanel {
    fn get_tab(&self) -> Tab {
        Tab::Users
    }

    fn get_title(&self) -> String {
        format!("Remove {}?", self.email)
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let context = FormContext { return_path: routes::USERS, ..context };
        view! {
            <IntroParagraph text="Their sessions and API tokens end at once. Their changes stay. This cannot be undone." />
            <PostForm context action=build_user_action_path("remove") class="buttons">
                <HiddenInput name="email" value=self.email.as_str() />
                <button class="danger">"Remove the user"</button>
                <a href=context.links.build_url(routes::USERS)>"Cancel"</a>
            </PostForm>
        }
        .into_any()
    }
}
