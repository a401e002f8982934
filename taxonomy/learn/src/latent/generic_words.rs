//! English text that carries no information about a collection's topics.

use crate::Settings;
use crate::features::Lexicon;

/// Words that describe pages on any topic. In a directory, background frequencies discount them.
/// Unclassified pages have no background, so these words would determine the clusters and their
/// labels.
const GENERIC_WORDS: &str = "
    able across allow allowing allows along also another around available awesome based best better
    built collection com complete comprehensive contain containing contains create created creating
    designed different easily easy etc even every everything excellent fast featuring features find
    first full fully get getting give gives good great help helps high homepage http https include
    included includes including info information inspired large let lets lightweight like list
    little located made make makes making many may modern much multiple need new nice non offer
    offering offers official one org page popular powered powerful provide provided provides
    providing pure quick quickly really related see set several simple simply site small
    specializing supporting supports take things three tiny two us use used useful uses using
    various via want way ways website welcome well within without written www yet
";

/// Texts on diverse topics. They give the similarity of unrelated pages where the tree has a single
/// branch, and so no unrelated pages of its own.
pub const UNRELATED_TEXTS: [&str; 12] = [
    "A law firm that advises on contracts, wills and property.",
    "Recipes for soups, salads and desserts.",
    "The band's biography, albums and tour dates.",
    "A library for parsing configuration files.",
    "Symptoms, diagnosis and treatment of asthma.",
    "Hotels, maps and sights for a weekend by the sea.",
    "Fixtures and results of a rowing club.",
    "Lecture notes on the geology of volcanoes.",
    "A manufacturer of industrial pumps and valves.",
    "Essays on the history of medieval monasteries.",
    "Advice on training and feeding a puppy.",
    "Reviews of films and television series.",
];

/// Returns a lexicon that also treats the generic words as stop words.
pub fn create_topic_lexicon(settings: &Settings) -> Lexicon {
    let mut settings = settings.clone();
    settings.stop_words.extend(GENERIC_WORDS.split_whitespace().map(String::from));
    Lexicon::new(&settings, Default::default())
}
