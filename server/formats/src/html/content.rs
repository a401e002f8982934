//! Flattens a page to lines of text, and selects the lines of its main content.

use std::ops::Range;

use ego_tree::iter::Edge;
use hamcod_core::normalize_whitespace;
use scraper::{Html, Node};

use super::role::Role;

/// A longer line is body text inside an unclosed heading.
const MAX_HEADING_BYTES: usize = 250;
/// The weight of a byte of prose, where a byte of link text has 1. Menus consist of links, but a
/// page may contain nothing except a list of links.
const PROSE_WEIGHT: usize = 5;

pub(super) struct Line {
    pub text: String,
    pub is_heading: bool,
    /// The weighted text length. Zero once the line is dropped.
    weight: usize,
}

/// The lines of one element whose role affects content selection.
struct Region {
    role: Role,
    lines: Range<usize>,
    /// Whether there is an `<h1>` or a [`Role::Main`] inside.
    has_landmark: bool,
}

#[derive(Default)]
pub(super) struct PageText {
    lines: Vec<Line>,
    /// In end-tag order, so inner regions come first.
    regions: Vec<Region>,
}

impl PageText {
    pub fn from_html(page: &Html) -> Self {
        let mut builder = PageTextBuilder::default();
        for edge in page.tree.root().traverse() {
            match edge {
                Edge::Open(node) => builder.open_node(node.value()),
                Edge::Close(node) if node.value().is_element() => builder.close_element(),
                Edge::Close(_) => {}
            }
        }
        builder.page_text
    }

    /// Drops the boilerplate, then narrows to the [`Role::Main`] region if there is one.
    pub fn into_main_content(mut self) -> Vec<Line> {
        self.drop_boilerplate(Role::Boilerplate, |region| region.has_landmark);
        self.drop_boilerplate(Role::LikelyBoilerplate, |_| true);
        let weights = Weights::from_lines(&self.lines);
        let is_main = |region: &&Region| region.role == Role::Main && weights.has_majority(region);
        let main = self.regions.iter().find(is_main);
        let main = main.map_or(0..self.lines.len(), |region| region.lines.clone());
        self.lines.drain(main).filter(|line| line.weight > 0).collect()
    }

    /// Drops the regions with `role`. A region is kept as a wrapper if it has all of the page's
    /// weight, or most of it and `may_be_wrapper` is true.
    fn drop_boilerplate(&mut self, role: Role, may_be_wrapper: impl Fn(&Region) -> bool) {
        let weights = Weights::from_lines(&self.lines);
        for region in self.regions.iter().filter(|region| region.role == role) {
            if !(weights.has_all_weight(region)
                || weights.has_majority(region) && may_be_wrapper(region))
            {
                self.lines[region.lines.clone()].iter_mut().for_each(|line| line.weight = 0);
            }
        }
    }
}

/// Prefix sums of the line weights, which give any region's weight in constant time.
struct Weights {
    prefix_sums: Vec<usize>,
    total: usize,
}

impl Weights {
    fn from_lines(lines: &[Line]) -> Self {
        let mut weights = Self { prefix_sums: vec![0], total: 0 };
        for line in lines {
            weights.total += line.weight;
            weights.prefix_sums.push(weights.total);
        }
        weights
    }

    fn has_majority(&self, region: &Region) -> bool {
        self.sum_region(region) * 2 > self.total
    }

    fn has_all_weight(&self, region: &Region) -> bool {
        self.sum_region(region) == self.total
    }

    fn sum_region(&self, region: &Region) -> usize {
        self.prefix_sums[region.lines.end] - self.prefix_sums[region.lines.start]
    }
}

/// The traversal state inside an element.
#[derive(Clone, Copy, Default)]
struct Context {
    is_ignored: bool,
    in_heading: bool,
    in_link: bool,
}

struct OpenElement {
    role: Role,
    context: Context,
    first_line: usize,
    landmarks_before: usize,
}

#[derive(Default)]
struct PageTextBuilder {
    page_text: PageText,
    open: Vec<OpenElement>,
    landmark_count: usize,
    line: String,
    weight: usize,
}

impl PageTextBuilder {
    fn get_context(&self) -> Context {
        self.open.last().map(|element| element.context).unwrap_or_default()
    }

    fn open_node(&mut self, node: &Node) {
        let outer = self.get_context();
        match node {
            Node::Text(text) if !outer.is_ignored => self.push_text(text),
            Node::Element(element) => {
                let role =
                    if outer.is_ignored { Role::Ignored } else { Role::from_element(element) };
                match element.name() {
                    // A heading is often an image of its text.
                    "img" if outer.in_heading && role != Role::Ignored => {
                        self.push_text(&format!(" {} ", element.attr("alt").unwrap_or_default()));
                    }
                    _ => self.end_line(role),
                }
                let context = Context {
                    is_ignored: role == Role::Ignored,
                    in_heading: outer.in_heading || role == Role::Heading,
                    in_link: outer.in_link || role == Role::Link,
                };
                let first_line = self.page_text.lines.len();
                let landmarks_before = self.landmark_count;
                self.open.push(OpenElement { role, context, first_line, landmarks_before });
                self.landmark_count += usize::from(role == Role::Main || element.name() == "h1");
            }
            _ => {}
        }
    }

    fn close_element(&mut self) {
        let Some(&OpenElement { role, first_line, landmarks_before, .. }) = self.open.last() else {
            return;
        };
        self.end_line(role);
        self.open.pop();
        if matches!(role, Role::Boilerplate | Role::LikelyBoilerplate | Role::Main) {
            let lines = first_line..self.page_text.lines.len();
            let has_landmark = self.landmark_count > landmarks_before;
            self.page_text.regions.push(Region { role, lines, has_landmark });
        }
    }

    fn push_text(&mut self, text: &str) {
        self.line.push_str(text);
        let visible_bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).count();
        self.weight += visible_bytes * if self.get_context().in_link { 1 } else { PROSE_WEIGHT };
    }

    /// Ends the current line at an element boundary, unless `role` is inline.
    fn end_line(&mut self, role: Role) {
        if matches!(role, Role::Inline | Role::Link) {
            return;
        }
        let text = normalize_whitespace(&self.line);
        let weight = std::mem::take(&mut self.weight);
        self.line.clear();
        if !text.is_empty() {
            let is_heading = self.get_context().in_heading && text.len() <= MAX_HEADING_BYTES;
            self.page_text.lines.push(Line { text, is_heading, weight });
        }
    }
}
