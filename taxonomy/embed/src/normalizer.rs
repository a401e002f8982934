//! Rewrites a tokenizer's whitespace regexes as literal replacements, because `tokenizers` is built
//! without a regex engine.

use serde_json::{Value, json};

const LAST_WHITESPACE: char = '\u{3000}';

/// Replaces each normalizer that collapses runs of whitespace by an equivalent sequence.
pub fn expand_whitespace_regexes(normalizer: &mut Value) {
    if let Some(members) = normalizer.get_mut("normalizers").and_then(Value::as_array_mut) {
        members.iter_mut().for_each(expand_whitespace_regexes);
    }
    if normalizer["type"] != "Replace" || normalizer["content"] != " " {
        return;
    }
    let mut replacements = match normalizer["pattern"]["Regex"].as_str() {
        Some(" {2,}") => Vec::new(),
        Some(r"\s+") => ('\0'..=LAST_WHITESPACE)
            .filter(|&character| character.is_whitespace() && character != ' ')
            .map(|character| create_replacement(&character.to_string(), " "))
            .collect(),
        _ => return,
    };
    // Each space becomes a pair of noncharacters. Deleting the inner ones leaves one pair per run.
    replacements.extend([
        create_replacement(" ", "\u{fdd0}\u{fdd1}"),
        create_replacement("\u{fdd1}\u{fdd0}", ""),
        create_replacement("\u{fdd0}\u{fdd1}", " "),
    ]);
    *normalizer = json!({ "type": "Sequence", "normalizers": replacements });
}

fn create_replacement(pattern: &str, content: &str) -> Value {
    json!({ "type": "Replace", "pattern": { "String": pattern }, "content": content })
}
