//! Requesting and using a sign-in link.

use leptos::prelude::*;

use crate::components::form::ErrorMessage;
use crate::{LayoutContext, PageView};

pub struct SignInRequestPage {
    pub can_send_mail: bool,
    pub error: Option<String>,
}

/// The target of a sign-in link. Only its form consumes the token, because mail scanners open links.
pub struct SignInConfirmPage {
    /// `None` for a sole owner, who has no email address.
    pub email: Option<String>,
}

impl PageView for SignInRequestPage {
    fn get_title(&self) -> Option<String> {
        Some("Sign in".into())
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let heading = if layout.viewer.can_read {
            "Sign in to moderate"
        } else {
            "This directory is private"
        };
        let instructions = if self.can_send_mail {
            view! {
                <p class="lead">
                    "There are no passwords. If you have been given a place here, we mail you a link that works once."
                </p>
                <form class="stack" method="post" action=layout.links.build_url("/sign-in")>
                    <ErrorMessage message=self.error />
                    <label class="field">
                        "Your email address"
                        <input type="email" name="email" required autocomplete="email" />
                    </label>
                    <div class="buttons">
                        <button class="primary">"Send me a link"</button>
                    </div>
                </form>
            }
            .into_any()
        } else {
            view! {
                <p class="lead">
                    "This directory sends no mail. Its owner can print you a link that works once:"
                </p>
                <pre>"hamcod user add you@example.org --role moderator"</pre>
                <p>
                    "If you keep it alone, " <code>"hamcod serve"</code>
                    " prints one each time it starts."
                </p>
            }
            .into_any()
        };
        view! {
            <div class="narrow">
                <h1>{heading}</h1>
                {instructions}
            </div>
        }
        .into_any()
    }
}

impl PageView for SignInConfirmPage {
    fn get_title(&self) -> Option<String> {
        Some("Sign in".into())
    }

    fn render_body(self, _: &LayoutContext) -> AnyView {
        let user = self.email.as_deref().unwrap_or("the directory’s owner");
        view! {
            <div class="narrow">
                <h1>"Sign in"</h1>
                <p class="lead">
                    {format!("This link signs this browser in as {user}. It works once.")}
                </p>
                <form class="buttons" method="post">
                    <button class="primary">"Sign in"</button>
                </form>
            </div>
        }
        .into_any()
    }
}
