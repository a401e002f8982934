//! Recognises the column names and keys of a password manager's export.

/// Longer text is a value, not a name.
const MAX_NAME_BYTES: usize = 48;
/// A name may end in one of these, as Bitwarden's `login_password` does.
const PASSWORD_SUFFIXES: [&str; 18] = [
    "password",
    "passwords",
    "passwd",
    "pwd",
    "passphrase",
    "passcode",
    "passwort",
    "kennwort",
    "motdepasse",
    "contraseña",
    "senha",
    "wachtwoord",
    "lösenord",
    "hasło",
    "пароль",
    "密码",
    "密碼",
    "パスワード",
];
/// These make the name a yes/no flag, as in `has_password`.
const FLAG_PREFIXES: [&str; 9] =
    ["has", "is", "no", "needs", "require", "requires", "uses", "with", "without"];

/// The letters of a name in lower case; empty if the text is too long to be a name.
pub(crate) fn normalize_name(text: &str) -> String {
    if text.len() > MAX_NAME_BYTES {
        return String::new();
    }
    text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

pub(crate) fn is_password_name(text: &str) -> bool {
    let name = normalize_name(text);
    let mut prefixes = PASSWORD_SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix));
    prefixes.any(|prefix| !FLAG_PREFIXES.contains(&prefix))
}

/// The first password key at any depth of a JSON record, unless its value is a boolean. The scan is
/// lexical, so it also covers a record that is not valid JSON.
pub(crate) fn find_password_key(record: &[u8]) -> Option<String> {
    let mut string_start = None;
    let mut escaped_index = None;
    for index in memchr::memchr2_iter(b'"', b'\\', record) {
        if escaped_index == Some(index) {
            continue;
        }
        if record[index] == b'\\' {
            escaped_index = Some(index + 1);
        } else if let Some(start) = string_start.take() {
            if let Some(value) = record[index + 1..].trim_ascii_start().strip_prefix(b":")
                && let Ok(key) = str::from_utf8(&record[start..index])
                && is_password_name(key)
                && !matches!(value.trim_ascii_start().first(), Some(b't' | b'f'))
            {
                return Some(key.to_owned());
            }
        } else {
            string_start = Some(index + 1);
        }
    }
    None
}
