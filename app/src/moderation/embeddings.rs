//! The settings and status of sentence embeddings.

use hamcod_core::EmbeddingStatus;
use leptos::prelude::*;

use super::content::{IntroParagraph, TitledSection};
use super::form::{ActionButton, FormContext, PostForm, RadioGroup, RadioOption};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::form::{ErrorMessage, HiddenInput};
use crate::{Links, routes};

pub struct EmbeddingsPanel {
    pub status: EmbeddingStatus,
    /// `None` if embeddings are off, or the directory is empty.
    pub model: Option<String>,
    pub is_chosen_by_admin: bool,
    /// Whether the default model is selected by the directory's size and language.
    pub has_automatic_default: bool,
    /// The name and description of each available model.
    pub available_models: Vec<(String, &'static str)>,
    /// Whether the `embeddings` setting fixes the model, so that the form cannot change it.
    pub is_fixed: bool,
}

impl Panel for EmbeddingsPanel {
    fn get_tab(&self) -> Tab {
        Tab::Embeddings
    }

    fn is_loading(&self) -> bool {
        self.status.is_busy()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let settings = &*self;
        let text = "They let the model see that “sourdough” is about bread, though no example says so. They help most where categories have few listings.";
        let hint = "Each page is embedded once, in the background. No page leaves this machine.";
        view! {
            <IntroParagraph text />
            <TitledSection title="Status" hint>
                <EmbeddingForm context settings />
            </TitledSection>
        }
        .into_any()
    }
}

/// The current status, and the buttons that change it.
#[component]
fn EmbeddingForm<'a>(context: FormContext<'a>, settings: &'a EmbeddingsPanel) -> AnyView {
    let controls = if settings.status == EmbeddingStatus::Off && !settings.is_fixed {
        render_model_choices(settings)
    } else {
        render_status(context, settings)
    };
    view! {
        <PostForm context action=routes::build_embeddings_action_path(true) class="stack">
            {controls}
        </PostForm>
    }
    .into_any()
}

fn render_model_choices(settings: &EmbeddingsPanel) -> AnyView {
    let automatic = settings.has_automatic_default.then_some(RadioOption {
        value: "",
        label: "Automatic",
        description: "By the directory’s size and language",
    });
    let named = settings.available_models.iter().map(|(model, purpose)| RadioOption {
        value: model,
        label: purpose,
        description: model,
    });
    let options: Vec<_> = automatic.into_iter().chain(named).collect();
    view! {
        <RadioGroup name="model" legend="Model" options=&options />
        <div class="buttons">
            <button class="primary">"Turn on"</button>
            <small>"A model is downloaded once."</small>
        </div>
    }
    .into_any()
}

fn render_status(context: FormContext<'_>, settings: &EmbeddingsPanel) -> AnyView {
    let status = &settings.status;
    let is_automatic = settings.has_automatic_default && !settings.is_chosen_by_admin;
    let model_text = match &settings.model {
        None if *status == EmbeddingStatus::Off => String::new(),
        None => "A model will be chosen when the directory has pages.".into(),
        Some(model) if is_automatic => {
            format!("{model}, chosen for the directory’s size and language")
        }
        Some(model) => model.clone(),
    };
    let chosen_model =
        settings.model.clone().filter(|_| settings.is_chosen_by_admin).unwrap_or_default();
    let error = match status {
        EmbeddingStatus::Failed { error } => Some(error.clone()),
        _ => None,
    };
    let retry_button = error.is_some().then(|| view! { <button>"Try again"</button> });
    let disable_button = if settings.is_fixed {
        view! { <small>"The setting " <code>"embeddings"</code> " decides this."</small> }
            .into_any()
    } else {
        view! {
            <ActionButton
                context
                action=routes::build_embeddings_action_path(false)
                label="Turn off"
            />
        }
        .into_any()
    };
    view! {
        <p>
            <strong>{status.describe()}</strong>
            <br />
            <small>{model_text}</small>
        </p>
        <EmbeddingProgress status />
        <ErrorMessage message=error />
        <div class="buttons">
            <HiddenInput name="model" value=chosen_model />
            {retry_button}
            {disable_button}
        </div>
    }
    .into_any()
}

/// Renders nothing unless a model is being downloaded or pages are being embedded.
#[component]
pub fn EmbeddingProgress<'a>(status: &'a EmbeddingStatus) -> Option<AnyView> {
    status.get_progress().map(|fraction| {
        view! { <progress value=format!("{fraction:.2}") aria-label=status.describe()></progress> }.into_any()
    })
}

/// A failure notice, for the top of the other tabs.
#[component]
pub fn EmbeddingNotice<'a>(
    links: &'a Links,
    tab: Tab,
    status: &'a EmbeddingStatus,
) -> Option<AnyView> {
    let is_shown = matches!(status, EmbeddingStatus::Failed { .. }) && tab != Tab::Embeddings;
    is_shown.then(|| {
        let text = format!("{}. ", status.describe());
        view! { <p class="tip">{text} <a href=links.build_url(routes::EMBEDDINGS)>"See why"</a></p> }
            .into_any()
    })
}
