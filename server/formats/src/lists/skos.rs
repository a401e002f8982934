//! Reads a SKOS vocabulary, in Turtle or RDF/XML, as a tree of categories.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;
use std::io::Read;

use hamcod_core::{CategoryPath, Entry, LinkEntry, truncate_text};
use oxrdf::{Term, Triple};
use oxrdfxml::RdfXmlParser;
use oxttl::TurtleParser;

use crate::ParseError;
use crate::context::ReadContext;
use crate::input::read_limited;
use crate::limits::MAX_TREE_BYTES;
use crate::raw_entry::RawEntry;
use crate::sink::RowSink;

pub(crate) const NAMESPACE: &str = "http://www.w3.org/2004/02/skos/core#";
/// Resolves relative IRIs, which only have to be consistent.
const BASE_IRI: &str = "http://vocabulary.invalid/";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RdfSyntax {
    Turtle,
    Xml,
}

/// Texts by their language tag, which is empty if they have none.
type Texts = BTreeMap<String, String>;

#[derive(Default)]
struct Resource {
    is_concept: bool,
    is_deprecated: bool,
    labels: Texts,
    descriptions: Texts,
    broader: BTreeSet<String>,
    related: BTreeSet<String>,
}

/// Resources by their IRI.
#[derive(Default)]
struct Vocabulary {
    resources: BTreeMap<String, Resource>,
    /// The language in which most concepts have a label.
    language: String,
}

pub(crate) fn read_skos(
    input: impl Read,
    syntax: RdfSyntax,
    sink: &mut RowSink,
) -> Result<(), ParseError> {
    let bytes = read_limited(input, "vocabulary", MAX_TREE_BYTES)?;
    let to_error = |error: &dyn Display| ParseError::Syntax {
        language: if syntax == RdfSyntax::Turtle { "Turtle" } else { "RDF/XML" },
        message: truncate_text(&error.to_string(), 200),
    };
    let mut vocabulary = Vocabulary::default();
    match syntax {
        RdfSyntax::Turtle => {
            let parser =
                TurtleParser::new().with_base_iri(BASE_IRI).map_err(|error| to_error(&error))?;
            for triple in parser.lenient().for_slice(&bytes) {
                vocabulary.add_triple(triple.map_err(|error| to_error(&error))?, &sink.context);
            }
        }
        RdfSyntax::Xml => {
            reject_entity_expansion(&bytes)?;
            let parser =
                RdfXmlParser::new().with_base_iri(BASE_IRI).map_err(|error| to_error(&error))?;
            for triple in parser.lenient().for_slice(&bytes) {
                vocabulary.add_triple(triple.map_err(|error| to_error(&error))?, &sink.context);
            }
        }
    }
    vocabulary.select_language();
    vocabulary.write_categories(sink)
}

/// The parser expands entities without a limit. Vocabularies use them only for short namespaces.
fn reject_entity_expansion(bytes: &[u8]) -> Result<(), ParseError> {
    const MAX_DECLARATION_BYTES: usize = 256;
    let is_simple = |start: usize| {
        let declaration = &bytes[start..bytes.len().min(start + MAX_DECLARATION_BYTES)];
        declaration.iter().find(|byte| b"&>".contains(byte)) == Some(&b'>')
    };
    if memchr::memmem::find_iter(bytes, b"<!ENTITY").all(is_simple) {
        return Ok(());
    }
    let message = format!("an entity contains another, or exceeds {MAX_DECLARATION_BYTES} bytes");
    Err(ParseError::Syntax { language: "RDF/XML", message })
}

impl Vocabulary {
    fn add_triple(&mut self, Triple { subject, predicate, object }: Triple, context: &ReadContext) {
        let subject = subject.to_string();
        let property = predicate.as_str().rsplit(['#', '/']).next().unwrap_or_default();
        let is_skos = predicate.as_str().starts_with(NAMESPACE);
        let resource = self.resources.entry(subject.clone()).or_default();
        match (property, &object) {
            ("type", Term::NamedNode(class)) => {
                resource.is_concept |= class.as_str().strip_prefix(NAMESPACE) == Some("Concept")
            }
            ("deprecated", Term::Literal(flag)) => resource.is_deprecated = flag.value() == "true",
            ("prefLabel" | "label" | "definition" | "scopeNote", Term::Literal(text)) => {
                let is_label = matches!(property, "prefLabel" | "label");
                let texts =
                    if is_label { &mut resource.labels } else { &mut resource.descriptions };
                let language = text.language().unwrap_or_default().to_ascii_lowercase();
                let stored = texts.entry(language).or_default();
                if stored.is_empty() || matches!(property, "prefLabel" | "definition") {
                    text.value().clone_into(stored);
                }
            }
            ("broader", _) if is_skos => {
                resource.is_concept = true;
                resource.broader.insert(object.to_string());
            }
            ("narrower", _) if is_skos => {
                resource.is_concept = true;
                self.resources.entry(object.to_string()).or_default().broader.insert(subject);
            }
            ("related", _) if is_skos => _ = resource.related.insert(object.to_string()),
            ("topConceptOf", _) => resource.is_concept = true,
            ("inScheme" | "hasTopConcept", _) => {}
            _ => context.record_ignored(property, ""),
        }
    }

    /// English wins a tie.
    fn select_language(&mut self) {
        let mut counts = HashMap::<&String, usize>::new();
        for language in self.resources.values().flat_map(|resource| resource.labels.keys()) {
            *counts.entry(language).or_default() += 1;
        }
        let best = counts
            .into_iter()
            .max_by_key(|&(language, count)| (count, language.starts_with("en"), language));
        self.language = best.map(|(language, _)| language.clone()).unwrap_or_default();
    }

    fn select_text<'a>(&self, texts: &'a Texts) -> Option<&'a str> {
        texts.get(&self.language).or_else(|| texts.values().next()).map(String::as_str)
    }

    /// Omits concepts that are deprecated, or only referred to.
    fn iter_broader<'a>(&'a self, resource: &'a Resource) -> impl Iterator<Item = &'a Resource> {
        let broader = resource.broader.iter().filter_map(|iri| self.resources.get(iri));
        broader.filter(|broader| broader.is_category())
    }

    /// A concept is beneath its first broader one. A cycle gives a path that is too deep.
    fn build_path(&self, resource: &Resource) -> Result<CategoryPath, ParseError> {
        let ancestors =
            std::iter::successors(Some(resource), |resource| self.iter_broader(resource).next());
        let names = ancestors.take(CategoryPath::MAX_DEPTH + 1);
        let mut names: Vec<_> =
            names.filter_map(|resource| self.select_text(&resource.labels)).collect();
        names.reverse();
        Ok(CategoryPath::new(names)?)
    }

    fn write_categories(&self, sink: &mut RowSink) -> Result<(), ParseError> {
        let concepts = || {
            self.resources
                .iter()
                .filter(|(_, resource)| resource.is_concept || !resource.broader.is_empty())
        };
        // A concept's further broader concepts get an @link to it.
        let mut links = HashMap::<CategoryPath, Vec<LinkEntry>>::new();
        for (_, concept) in concepts().filter(|(_, concept)| concept.is_category()) {
            let Ok(path) = self.build_path(concept) else { continue };
            for parent in
                self.iter_broader(concept).skip(1).flat_map(|parent| self.build_path(parent))
            {
                let name = Some(path.name().to_owned());
                links.entry(parent).or_default().push(LinkEntry { category: path.clone(), name });
            }
            let related = concept.related.iter().filter_map(|iri| self.resources.get(iri));
            let related = related
                .filter(|other| other.is_category())
                .flat_map(|other| self.build_path(other));
            links
                .entry(path)
                .or_default()
                .extend(related.map(|category| LinkEntry { category, name: None }));
        }
        let file = sink.file.clone();
        for (iri, concept) in concepts() {
            let path = match concept {
                Resource { is_deprecated: true, .. } => Err(ParseError::DeprecatedConcept),
                _ if concept.labels.is_empty() => Err(ParseError::MissingField("prefLabel")),
                _ => self.build_path(concept),
            };
            let description =
                self.select_text(&concept.descriptions).unwrap_or_default().to_owned();
            let mut entry = RawEntry { description, ..RawEntry::default() }.to_category_entry(path);
            if let Some(Ok(Entry::Category(category))) = &mut entry {
                category.links = links.remove(&category.path).unwrap_or_default();
            }
            entry.map_or(Ok(()), |entry| sink.push_at(file.with_member(iri), entry))?;
        }
        Ok(())
    }
}

impl Resource {
    fn is_category(&self) -> bool {
        !self.is_deprecated && !self.labels.is_empty()
    }
}
