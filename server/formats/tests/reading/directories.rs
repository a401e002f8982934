use std::fs;

use hamcod_formats::{Progress, Reader};
use tempfile::TempDir;

use crate::{compress_gzip, format_entries, format_titles};

/// Creates a temporary directory with `files`. A path that ends in a slash is an empty directory.
pub fn create_directory_tree(files: &[(&str, &[u8])]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
        fs::create_dir_all(root.path().join(directory)).unwrap();
        if !name.is_empty() {
            fs::write(root.path().join(path), bytes).unwrap();
        }
    }
    root
}

fn read_messages(root: &TempDir) -> Vec<String> {
    let relative = |line: &String| line.replace(root.path().to_str().unwrap(), "ROOT");
    format_titles(Reader::open(root.path())).iter().map(relative).collect()
}

#[test]
fn subdirectories_are_categories() {
    let root = create_directory_tree(&[
        ("loose.txt", b"Loose"),
        ("Food/Grains/rye.html.gz", &compress_gzip("<title>Rye</title>")),
        ("Food/Grains/winter_oats.txt", b"They are sown in autumn."),
        ("Food/Grains/http:^^example.org^~rice^", b"Server: Old/1.0\n\n<p>Wet</p>"),
        ("Food/Fruit/.keep", b""),
        ("Food/Nuts/Raw/", b""),
        ("Food/more.jsonl", b"{\"title\":\"Tea\",\"category\":\"Drink\"}\n{\"title\":\"Salt\"}"),
        ("Food/Thumbs.db", b"\0"),
        (".git/config", b"Hidden"),
    ]);
    let expected = [
        "Food/Fruit/",
        "Food/Grains: example.org/~rice",
        "Food/Grains: Rye",
        "Food/Grains: winter oats",
        "Food/Nuts/Raw/",
        "Food/Drink: Tea",
        "Food: Salt",
        ": Loose",
    ];
    assert_eq!(format_entries(Reader::open(root.path())), expected);
}

#[test]
fn order_and_progress_are_correct_across_batches() {
    let titles: Vec<String> = (100..300).map(|n| format!("Page {n}")).collect();
    let root = create_directory_tree(
        &titles.iter().map(|title| (title.as_str(), title.as_bytes())).collect::<Vec<_>>(),
    );
    assert_eq!(read_messages(&root), titles);
    let mut reader = Reader::open(root.path()).unwrap();
    reader.nth(99);
    assert_eq!(reader.progress(), Progress { done: 100, total: Some(200) });
}

#[test]
fn an_unusable_file_or_directory_is_one_invalid_row() {
    let deep = "d/".repeat(40) + "page.txt";
    let truncated = &compress_gzip("{\"title\":\"Lost\"}")[..15];
    let root = create_directory_tree(&[
        ("a", b"\x01\0\0"),
        ("b", b""),
        ("c", truncated),
        (&deep, b"Deep"),
        ("e", b"Rye"),
    ]);
    let messages = read_messages(&root);
    assert!(messages[0].starts_with("ROOT/a: it looks like binary data"), "{messages:?}");
    assert_eq!(messages[1], "ROOT/b: it is empty");
    assert!(messages[2].starts_with("ROOT/c: the file ends early"), "{messages:?}");
    assert!(messages[3].ends_with("/d: the category is more than 32 levels deep"), "{messages:?}");
    assert_eq!(messages[4..], ["Rye"]);
}

#[cfg(unix)]
#[test]
fn symlinks_are_followed_to_files_only() {
    let root = create_directory_tree(&[("a", b"Rye")]);
    for (link, target) in [("b", "a"), ("c", "."), ("d", "nowhere")] {
        std::os::unix::fs::symlink(target, root.path().join(link)).unwrap();
    }
    let expected = [
        "Rye",
        "Rye",
        "ROOT/c: it is a link to a folder, and those are not followed",
        "ROOT/d: there is no such file or folder",
    ];
    assert_eq!(read_messages(&root), expected);
}

#[test]
fn a_directory_with_no_pages_is_an_error() {
    let error = "ERROR ROOT: the folder holds no pages";
    assert_eq!(
        read_messages(&create_directory_tree(&[("Empty/", b""), (".hidden", b"Rye")])),
        [error]
    );
    assert_eq!(
        read_messages(&create_directory_tree(&[("a", b"")])),
        ["ROOT/a: it is empty", error]
    );
}
