//! Leptos does not escape the children of a `<textarea>`, so its text is escaped here and set with
//! `inner_html`.

pub fn escape_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}
