//! Terms derived from the structure of a URL.

use hamcod_core::Document;

use super::Term;
use super::term::TermKind;
use super::tokens::strip_scheme;
use crate::text::hash;

const SITE_WEIGHT: f32 = 0.5;
const SHAPE_WEIGHT: f32 = 0.7;
/// Number of path segments that identify a site, as in `github.com/owner/project`.
const SITE_SEGMENTS: usize = 2;
/// File name prefixes of a directory's index page.
const INDEX_FILE_PREFIXES: [&[u8]; 4] = [b"index.", b"home.", b"default.", b"welcome."];

/// Adds terms for the site, the path depth and whether it is an index page. `url` starts at the
/// host.
pub fn add_url_structure_terms(url: &str, terms: &mut Vec<Term>) {
    if url.is_empty() {
        return;
    }
    let mut site = 0;
    let mut directory_count = 0;
    let mut is_index_page = true;
    // The number of directories above a user directory such as `/~name/`.
    let mut user_directory_depth = None;
    let segments = url.as_bytes().split(|&byte| byte == b'/');
    for (index, segment) in segments.filter(|segment| !segment.is_empty()).enumerate() {
        if index <= SITE_SEGMENTS {
            site = hash::chain(site, hash::hash_bytes(segment));
            terms.push(Term::new(TermKind::Site, site, SITE_WEIGHT));
        }
        if index > 0 {
            if segment.starts_with(b"~") {
                user_directory_depth.get_or_insert(directory_count);
            }
            let is_file = segment.contains(&b'.');
            is_index_page =
                !is_file || INDEX_FILE_PREFIXES.iter().any(|name| segment.starts_with(name));
            directory_count += u64::from(!is_file);
        }
    }
    let shape = |aspect: u64, depth: u64| {
        Term::new(
            TermKind::UrlShape,
            depth << 3 | aspect << 1 | u64::from(is_index_page),
            SHAPE_WEIGHT,
        )
    };
    terms.extend([shape(0, 0), shape(1, directory_count)]);
    terms.extend(user_directory_depth.map(|depth| shape(2, directory_count - depth)));
}

/// Returns the key of the term for the host of `document`.
pub fn compute_host_key(document: &Document) -> Option<u32> {
    let host = strip_scheme(document.url.as_ref()?.as_str()).split('/').next()?;
    Some(Term::new(TermKind::Site, hash::chain(0, hash::hash_text(host)), SITE_WEIGHT).key)
}
