//! Tables and JSON records that hold passwords.

use hamcod_formats::Reader;

use crate::directories::create_directory_tree;
use crate::tables::build_workbook;
use crate::{compress_gzip, encode_utf16, format_titles, open_bytes};

/// Each export's header, and its password column.
const HEADERS: [(&str, &str); 13] = [
    // Safari, Chrome, Firefox
    ("Title,URL,Username,Password,Notes,OTPAuth", "Password"),
    ("name,url,username,password,note", "password"),
    (
        r#""url","username","password","httpRealm","formActionOrigin","guid","timeCreated","timeLastUsed","timePasswordChanged""#,
        "password",
    ),
    // Bitwarden, 1Password, LastPass
    (
        "folder,favorite,type,name,notes,fields,reprompt,login_uri,login_username,login_password,login_totp",
        "login_password",
    ),
    ("Title,Url,Username,Password,OTPAuth,Favorite,Archived,Tags,Notes", "Password"),
    ("url,username,password,totp,extra,name,grouping,fav", "password"),
    // KeePass, KeePassXC, Dashlane, RoboForm
    (r#""Account","Login Name","Password","Web Site","Comments""#, "Password"),
    (r#""Group","Title","Username","Password","URL","Notes","TOTP","Icon""#, "Password"),
    ("username,username2,username3,title,password,note,url,category,otpUrl", "password"),
    ("Name,Url,Login,Pwd,Note,Folder,Rf_fields", "Pwd"),
    // Written by hand
    ("Bank,Password", "Password"),
    ("Konto,Benutzer,Passwort", "Passwort"),
    ("site,user,pass", "pass"),
];

fn build_table(header: &str) -> String {
    let row = format!("https://zelda.example/{}", ",zelda".repeat(header.matches(',').count()));
    format!("{header}\n{row}\n{row}\n")
}

#[track_caller]
fn assert_rejected(lines: &[String], expected_column: &str) {
    let expected = format!("it has a password column, “{expected_column}”");
    assert!(lines.len() == 1 && lines[0].contains(&expected), "{lines:?}");
    assert!(!lines[0].to_lowercase().contains("zelda"), "{lines:?}");
}

#[test]
fn a_password_export_is_rejected_in_every_variant() {
    for (header, column) in HEADERS {
        let table = build_table(header);
        assert_rejected(&format_titles(open_bytes(table.to_uppercase())), &column.to_uppercase());
        assert_rejected(&format_titles(open_bytes(compress_gzip(&table))), column);
        assert_rejected(&format_titles(open_bytes(encode_utf16(&table))), column);
        for separator in [",", ";", "\t", "|", ", ", "   "] {
            for title in ["", "My accounts\n\n", "Name, date\n", &"A line of notes\n".repeat(30)] {
                // Beneath another header or far down, two more known column names are needed.
                if header.matches(',').count() > 2 || title.is_empty() || title.starts_with("My") {
                    let text = format!("{title}{}", table.replace(',', separator));
                    assert_rejected(&format_titles(open_bytes(text)), column);
                }
            }
        }
    }
}

#[test]
fn a_directory_skips_a_password_export_under_any_name() {
    for (header, column) in HEADERS {
        let text = format!("My accounts\n\n{}", build_table(header));
        for name in ["Passwords.csv", "a.tsv", "a.txt", "a.md", "a.html", "a"] {
            let root = create_directory_tree(&[(name, text.as_bytes()), ("z.txt", b"Rye")]);
            let mut lines = format_titles(Reader::open(root.path()));
            assert_eq!(lines.pop().unwrap(), "Rye");
            assert_rejected(&lines, column);
            assert!(lines[0].contains(&format!("{name}: ")), "{lines:?}");
        }
    }
}

#[test]
fn a_password_table_within_a_document_is_rejected() {
    for text in [
        "Exported from,https://vault.example\nURL,Password\nhttps://a.example,zelda\n",
        "# Accounts\n\n| Site | Password |\n|---|---|\n| Bank | zelda |\n",
        "<html><table><tr><th>Title<th>User Name<th>Password<tr><td>Bank<td>zelda<td>zelda</table>",
        "url,title\nhttps://a.example,A\nTitle,URL,Username,Password\nzelda,https://b.example,a,b\n",
    ] {
        assert_rejected(&format_titles(open_bytes(text)), "Password");
    }
}

#[test]
fn only_the_password_sheet_of_a_workbook_is_skipped() {
    let build_sheet = |table: &str| {
        let build_cell = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
        let build_row = |line: &str| {
            format!("<row>{}</row>", line.split(',').map(build_cell).collect::<String>())
        };
        let rows: String = table.lines().map(build_row).collect();
        format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
    };
    let sheets = [
        ("Logins", build_sheet(&format!("My accounts\n{}", build_table(HEADERS[0].0)))),
        ("Links", build_sheet("url,title\nhttps://a.example,Rye")),
    ];
    let alone = format_titles(open_bytes(build_workbook(&sheets[..1])));
    assert_rejected(&alone, "Password");
    assert!(alone[0].starts_with("ERROR input, sheet Logins: "), "{alone:?}");
    let both = format_titles(open_bytes(build_workbook(&sheets)));
    assert_eq!(both[0], "Rye");
    assert_rejected(&both[1..], "Password");
}

#[test]
fn a_json_file_with_a_password_key_is_rejected() {
    let note = r#"{"title": "Zelda's note"}"#;
    for (record, key) in [
        (r#"{"title": "Zelda \" \\", "Password" : "zelda"}"#, "Password"),
        (r#"{"title": "Zelda", "login": {"username": "zelda", "password": 1234}}"#, "password"),
        (r#"{"title": "Zelda", "loginPassword": "zelda", broken}"#, "loginPassword"),
    ] {
        for text in [format!("{note}\n{record}\n{note}\n"), format!("[{note},\n{record}]")] {
            let expected = format!(
                "ERROR input, line 2: it has a password key, “{key}”, and a file with one is never imported"
            );
            assert_eq!(format_titles(open_bytes(text)), [expected]);
        }
    }
}

#[test]
fn the_word_password_in_data_is_accepted() {
    for (text, expected_title) in [
        ("url,title\nhttps://a.example,Password\n", "Password"),
        ("title,category\nPassword,Security\n", "Password"),
        ("title,description,category\nPassword,Notes,Passwords\n", "Password"),
        ("https://a.example,Password\nhttps://b.example,Password\n", "Password"),
        ("Passwords,,\nurl,title,password_required\na.example,Rye,yes\n", "Rye"),
        ("url,title,Has password,Pass\na.example,Rye,yes,no\n", "Rye"),
        ("url,title,text\na.example,Rye,\"Columns:\nurl,username,password\na,b,c\"\n", "Rye"),
        (r#"{"title": "password", "password": false, "text": "{\"password\": 1}"}"#, "password"),
        (r#"{"title": "Rye", "tags": ["password"], "password_required": "yes"}"#, "Rye"),
        ("Rye\n\nTo sign in you will need an address, a password, and some time.\nSo, ask.", "Rye"),
        ("Rye\n\nconnect(host, password, port)\nclose(host, port)\nThat is all.", "Rye"),
        (
            "<title>Rye</title><table><tr><td>Login<td>Password<tr><td><input><td><input></table>",
            "Rye",
        ),
    ] {
        let lines = format_titles(open_bytes(text));
        assert!(
            !lines.is_empty() && lines.iter().all(|line| line == expected_title),
            "{text}: {lines:?}"
        );
    }
}
