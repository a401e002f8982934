use hamcod_core::{Entry, LinkEntry};
use hamcod_formats::Reader;

use crate::directories::create_directory_tree;
use crate::{compress_gzip, format_entries, open_bytes, read_entries};

pub const CONTENT: &str = r#"<?xml version="1.0"?><RDF xmlns:r="r" xmlns:d="d">
<Topic r:id=""><catid>1</catid></Topic>
<Topic r:id="Top/Arts/Art_History"><link r:resource="http://a.example/"/>
<link1 r:resource="http://lost.example/"></link1></Topic>
<ExternalPage about="http://a.example/"><d:Title>Old &amp; new</d:Title></ExternalPage>
<ExternalPage about="http://b.example/"><d:Title>B</d:Title><d:Description>Bees</d:Description>
<topic>Top/Home</topic></ExternalPage></RDF>"#;

pub const STRUCTURE: &str = r#"<RDF><Topic r:id="Top/Arts"><d:Title>Arts</d:Title>
<d:Description>&lt;p&gt;All &lt;b&gt;art&lt;/b&gt;.</d:Description>
<narrow r:resource="Top/Arts/Music"/><narrow2 r:resource="Top/Arts/Film"/>
<symbolic1 r:resource="Art_Books:Top/Shops/Books"/><related r:resource="Kids/Arts"/></Topic>
<Alias r:id="Art_Books:Top/Shops/Books"><d:Title>Art_Books</d:Title></Alias>
<Topic r:id="Top/Arts/Music"></Topic></RDF>"#;

const CATEGORIES: (&str, &[u8]) =
    ("d/rdf-Arts-s.tsv", b"7\tArts/Art_History\t2\tOld art\t\t\n8\tArts/Film\n");
const SITES: (&str, &[u8]) = (
    "d/rdf-Arts-c.tsv",
    b"http://a.example/\t\"A\tIs \"it\"\t7\nhttp://b.example/\tB\nhttp://c.example/\tC\t\t9\n",
);

pub fn build_tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn build_curlie_archive() -> Vec<u8> {
    build_tar(&[SITES, CATEGORIES])
}

#[test]
fn a_page_is_categorized_by_its_topic_or_by_a_link_to_it() {
    let expected = [
        "Arts/",
        "Arts/Art History/",
        "Arts/Art History: Old & new",
        "Home/",
        "Home: B = Bees",
        "input, line 4: the dump lists http://lost.example/ here but never describes it",
    ];
    assert_eq!(format_entries(open_bytes(CONTENT)), expected);
    assert!(format_entries(open_bytes(&CONTENT[..300])).pop().unwrap().contains("ends early"));
}

#[test]
fn the_structure_has_descriptions_and_links() {
    assert_eq!(
        format_entries(open_bytes(STRUCTURE)),
        ["Arts/ = All art.", "Arts/Music/", "Arts/Film/"]
    );
    let Entry::Category(arts) = &read_entries(STRUCTURE)[0] else { panic!("no category") };
    let link = |path: &str, name: Option<&str>| LinkEntry {
        category: path.parse().unwrap(),
        name: name.map(String::from),
    };
    assert_eq!(arts.links, [link("Shops/Books", Some("Art Books")), link("Kids/Arts", None)]);
    assert!(arts.attribution.as_ref().unwrap().text.contains("DMOZ"));
}

#[test]
fn curlie_rows_do_not_depend_on_member_order_or_compression() {
    let root = create_directory_tree(&[SITES, CATEGORIES]);
    let sources = [
        open_bytes(compress_gzip(build_curlie_archive())),
        open_bytes(build_tar(&[CATEGORIES, SITES])),
        Reader::open(root.path()),
        Reader::open(&root.path().join(SITES.0)),
    ];
    for source in sources {
        let rows = format_entries(source);
        assert_eq!(
            rows[..4],
            [
                "Arts/",
                "Arts/Art History/ = Old art",
                "Arts/Film/",
                "Arts/Art History: \"A = Is \"it\""
            ]
        );
        assert!(
            rows[4].ends_with("rdf-Arts-c.tsv, line 2: a row of this kind needs a category id")
        );
        assert!(rows[5].ends_with("line 3: no category has its category id, 9") && rows.len() == 6);
    }
    let Ok(Entry::Category(top)) =
        open_bytes(build_curlie_archive()).unwrap().next().unwrap().unwrap().entry
    else {
        panic!("no category")
    };
    assert_eq!(top.attribution.unwrap().url.as_str(), "https://curlie.org/");
}

#[test]
fn an_incomplete_or_unsupported_archive_is_an_error() {
    for (bytes, error) in [
        (build_tar(&[SITES]), "rdf-Arts-s.tsv, which is missing"),
        (build_curlie_archive()[..540].to_vec(), "ends early"),
        (build_tar(&[("page.txt", b"Rye")]), "unpack it first"),
    ] {
        let rows = format_entries(open_bytes(bytes));
        assert!(rows[0].starts_with("ERROR") && rows[0].contains(error), "{rows:?}");
    }
}
