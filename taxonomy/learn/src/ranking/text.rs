//! Selects the part of an item that is ranked.

use hamcod_core::Document;

/// These bound the time and memory per item. The body limit covers a scientific abstract.
const MAX_TITLE_BYTES: usize = 600;
const MAX_BODY_BYTES: usize = 3000;

/// Joins the description, text and headings into the description, which the extractor does not
/// scale down. An item thus ranks the same whichever field its feed uses.
pub fn select_ranked_text(document: &Document) -> Document {
    let Document { url, title, description, headings, text, .. } = document;
    let description = if is_excerpt(description, text) { "" } else { description };
    let mut body = String::new();
    for field in [description, text, headings].into_iter().filter(|field| !field.is_empty()) {
        body.push_str(truncate_bytes(field, MAX_BODY_BYTES.saturating_sub(body.len())));
        body.push('\n');
    }
    Document {
        url: url.clone(),
        title: truncate_bytes(title, MAX_TITLE_BYTES).to_owned(),
        description: body,
        ..Document::default()
    }
}

/// Whether `text` starts with `description`, ignoring white space and a final ellipsis.
fn is_excerpt(description: &str, text: &str) -> bool {
    let is_visible = |character: &char| !character.is_whitespace();
    let mut text = text.chars().filter(is_visible);
    let mut excerpt = description.trim_end_matches('…').chars().filter(is_visible);
    excerpt.all(|character| text.next() == Some(character))
}

fn truncate_bytes(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select_body(description: &str, text: &str) -> String {
        let document = Document {
            description: description.to_owned(),
            text: text.to_owned(),
            ..Document::default()
        };
        select_ranked_text(&document).description
    }

    #[test]
    fn description_is_omitted_only_if_it_repeats_the_text() {
        assert_eq!(select_body("Rye bread…", "Rye\nbread, sliced"), "Rye\nbread, sliced\n");
        assert_eq!(select_body("A recipe", "Rye bread"), "A recipe\nRye bread\n");
        assert_eq!(select_body("Rye bread", ""), "Rye bread\n");
        assert_eq!(select_body("", ""), "");
    }

    #[test]
    fn body_limit_is_shared_by_the_fields() {
        let body = select_body(&"é".repeat(1000), &"ü".repeat(1000));
        assert_eq!((body.matches('é').count(), body.matches('ü').count()), (1000, 499));
    }
}
