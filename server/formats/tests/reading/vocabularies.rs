use hamcod_core::Entry;

use crate::{format_entries, format_rows, open_bytes};

const TURTLE_HEADER: &str = "@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n";

#[test]
fn rdf_xml_gives_a_tree_in_the_commonest_language() {
    let xml = r#"<?xml version="1.0"?>
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="http://www.w3.org/2004/02/skos/core#">
        <s:Concept rdf:about="a"><s:prefLabel xml:lang="en">Food</s:prefLabel><s:prefLabel xml:lang="fi">Ruoka</s:prefLabel>
          <s:narrower rdf:resource="b"/></s:Concept>
        <s:Concept rdf:about="b"><s:prefLabel xml:lang="fi">Vilja</s:prefLabel><s:scopeNote>Ruis</s:scopeNote></s:Concept>
        </rdf:RDF>"#;
    assert_eq!(format_entries(open_bytes(xml)), ["Ruoka/", "Ruoka/Vilja/ = Ruis"]);
}

#[test]
fn further_parents_and_related_concepts_become_links() {
    let turtle = format!(
        "{TURTLE_HEADER}<a> a s:Concept; s:prefLabel 'Food' . <b> a s:Concept; s:prefLabel 'Plants' .
         <c> s:prefLabel 'Rye'; s:broader <a>, <b>; s:related <b> ."
    );
    let rows = format_rows(open_bytes(turtle), |entry| {
        let Entry::Category(category) = entry else { panic!("{entry:?}") };
        let links = category.links.iter().map(|link| format!(" {:?} {}", link.name, link.category));
        category.path.to_string() + &links.collect::<String>()
    });
    assert_eq!(rows, ["Food", "Plants Some(\"Rye\") Food/Rye", "Food/Rye None Plants"]);
}

#[test]
fn cycles_syntax_errors_and_nested_entities_are_reported() {
    let cycle = format!("{TURTLE_HEADER}<a> s:prefLabel 'A'; s:broader <a> .");
    assert!(format_entries(open_bytes(cycle))[0].ends_with("more than 32 levels deep"));
    let error = &format_entries(open_bytes(format!("{TURTLE_HEADER}<a> s:prefLabel")))[0];
    assert!(error.starts_with("ERROR input: it is not valid Turtle"), "{error}");
    let xml = r#"<?xml version="1.0"?><!DOCTYPE x [<!ENTITY a "b"><!ENTITY c "&a;&a;">]>
        <rdf:RDF xmlns:s="http://www.w3.org/2004/02/skos/core#"/>"#;
    assert!(format_entries(open_bytes(xml))[0].contains("an entity contains another"));
}
