//! Best-first beam search of the tree for a page's best categories.

use hamcod_core::CategoryId;

use super::{ClassifyOptions, Nodes};
use crate::features::ModelInput;

/// A step is not expanded if its cost exceeds that of the best complete path by this much.
const BEAM_MARGIN: f32 = 1.5;
/// Maximum nodes scored per page, once a complete path exists.
const MAX_SCORED_NODES: usize = 16;
/// Maximum children followed from one node.
const BEAM_WIDTH: usize = 5;
/// The search continues until it has this many complete paths, to offer alternatives.
const MIN_TERMINALS: usize = 3;
/// Path cost per unit of cosine distance to the examples of its last class. It compensates for SVMs
/// having few examples, and none from other branches.
const DISSIMILARITY_COST: f32 = 8.0;
/// Number of training examples at which `DISSIMILARITY_COST` is halved.
const HALF_COST_EXAMPLE_COUNT: f32 = 10_000.0;
/// Optimistic allowance for open steps: a category may be this much more similar to the page than
/// its ancestor's whole branch.
const SIMILARITY_ALLOWANCE: f32 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepState {
    /// Its children have not been scored.
    Open,
    Expanded,
    /// A leaf, or an inner category chosen as the final one.
    Terminal,
    /// A terminal step in an excluded category.
    Excluded,
}

/// The choice of one class at one node.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub category: CategoryId,
    /// Index of the parent step, which is always lower. The root is its own parent.
    pub parent: usize,
    pub state: StepState,
    /// Number of multi-class nodes on the path from the root.
    pub choice_count: u16,
    pub was_choice: bool,
    /// Whether it is on the best path.
    pub is_best: bool,
    pub margin: f32,
    /// The margin minus that of the best other class.
    pub margin_gap: f32,
    /// The margin minus the intercept.
    pub lift: f32,
    /// The cosine between the page's embedding and those of the class, if there are any.
    pub similarity: Option<f32>,
    pub example_count: u32,
    /// Summed along the path.
    pub cost: f32,
    /// The ranking key: `cost` plus the dissimilarity cost.
    pub total_cost: f32,
    /// The unnormalized probability of all paths through this step.
    pub mass: f32,
}

/// A best-first search whose buffers are reused across pages.
#[derive(Default)]
pub struct TreeSearch {
    /// The root first.
    pub steps: Vec<Step>,
    /// Indices in `steps` of the ends of complete paths, best first.
    pub terminals: Vec<usize>,
    /// The margin of the root's off-topic class, if it has one.
    pub off_topic_margin: Option<f32>,
    margins: Vec<f32>,
    /// Cost per unit of cosine distance.
    dissimilarity_cost: f32,
}

impl TreeSearch {
    pub fn run(&mut self, nodes: &Nodes, input: ModelInput, options: &ClassifyOptions) {
        let min_terminals = if options.max_alternatives > BEAM_WIDTH {
            options.max_alternatives
        } else {
            MIN_TERMINALS
        };
        self.steps.clear();
        self.terminals.clear();
        self.off_topic_margin = None;
        self.steps.push(Step { category: options.within, ..Step::ROOT });
        if let Some(root) = input.embedding.and(nodes.get(CategoryId::ROOT)) {
            self.dissimilarity_cost =
                DISSIMILARITY_COST / (1.0 + root.example_count() as f32 / HALF_COST_EXAMPLE_COUNT);
        }
        let mut scored_count = 0;
        let mut best_cost = f32::INFINITY;
        while let Some(index) = self.find_cheapest_open() {
            let is_outside_beam = self.steps[index].total_cost > best_cost + BEAM_MARGIN;
            if is_outside_beam && self.terminals.len() >= min_terminals
                || scored_count >= MAX_SCORED_NODES && !self.terminals.is_empty()
            {
                break;
            }
            let known_count = self.terminals.len();
            scored_count += usize::from(self.expand(index, nodes, input, options));
            for &terminal in &self.terminals[known_count..] {
                best_cost = best_cost.min(self.steps[terminal].total_cost);
            }
        }
        self.terminals
            .sort_by(|&a, &b| self.steps[a].total_cost.total_cmp(&self.steps[b].total_cost));
        let mut index = self.terminals.first().copied().unwrap_or(0);
        while index != 0 {
            self.steps[index].is_best = true;
            index = self.steps[index].parent;
        }
        self.compute_masses();
    }

    /// Yields the step indices from `terminal` upwards, without the root.
    pub fn iter_path(&self, terminal: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(terminal), |&index| Some(self.steps[index].parent))
            .take_while(|&index| index != 0)
    }

    /// The choices on the best path, from the bottom up.
    pub fn iter_best_choices(&self) -> impl Iterator<Item = &Step> {
        let path = self.iter_path(self.terminals.first().copied().unwrap_or(0));
        path.map(|index| &self.steps[index]).filter(|step| step.was_choice)
    }

    fn find_cheapest_open(&self) -> Option<usize> {
        let open = self.steps.iter().enumerate().filter(|(_, step)| step.state == StepState::Open);
        open.min_by(|(_, a), (_, b)| a.total_cost.total_cmp(&b.total_cost)).map(|(index, _)| index)
    }

    /// Adds steps for the best children of step `index`. Returns whether a node was scored.
    fn expand(
        &mut self,
        index: usize,
        nodes: &Nodes,
        input: ModelInput,
        options: &ClassifyOptions,
    ) -> bool {
        let excluded = options.excluded;
        let parent_step = self.steps[index];
        self.steps[index].state = StepState::Expanded;
        let Some(node) = nodes.get(parent_step.category) else {
            return false;
        };
        let mut classes = node.classes.as_slice();
        match &node.weights {
            Some(weights) => weights.compute_margins(input, &mut self.margins),
            None => self.margins.resize(1, 0.0),
        }
        if let [on_topic @ .., last] = classes
            && last.category.is_root()
        {
            self.off_topic_margin = Some(self.margins[on_topic.len()]);
            classes = on_topic;
        }
        let margins = &self.margins[..classes.len()];
        let (beam, count) = find_top_classes(margins);
        let wide_beam = (options.max_alternatives > BEAM_WIDTH)
            .then(|| sort_top_classes(margins, options.max_alternatives));
        let best = wide_beam.as_deref().unwrap_or(&beam[..count]);
        let first_new = self.steps.len();
        for &class in best {
            let category = classes[class].category;
            let state = match nodes.get(category) {
                Some(_) if category != parent_step.category => StepState::Open,
                _ if excluded.contains(&category) => StepState::Excluded,
                _ => StepState::Terminal,
            };
            let example_count = classes[class].example_count;
            let mut step = Step {
                category,
                parent: index,
                state,
                example_count,
                was_choice: false,
                ..parent_step
            };
            if let Some(weights) = node.weights.as_ref().filter(|_| count > 1) {
                step.was_choice = true;
                step.choice_count += 1;
                step.margin = margins[class];
                step.margin_gap = step.margin - margins[best[usize::from(class == best[0])]];
                step.lift = step.margin - weights.get_intercept(class);
                step.similarity = input
                    .embedding
                    .and_then(|embedding| weights.compute_similarity(class, embedding));
                step.cost += compute_step_cost(step.margin);
            }
            let allowance = if state == StepState::Open { SIMILARITY_ALLOWANCE } else { 0.0 };
            step.total_cost = step.cost
                + step.similarity.map_or(0.0, |similarity| {
                    self.dissimilarity_cost * (1.0 - similarity - allowance)
                });
            if state == StepState::Terminal {
                self.terminals.push(self.steps.len());
            }
            self.steps.push(step);
        }
        let is_dead_end =
            self.steps[first_new..].iter().all(|step| step.state == StepState::Excluded);
        if is_dead_end && index != 0 && !excluded.contains(&parent_step.category) {
            self.terminals.push(index);
        }
        node.weights.is_some()
    }

    fn compute_masses(&mut self) {
        let frontier = self.steps.iter().filter(|step| step.state != StepState::Expanded);
        let cheapest = frontier.map(|step| step.total_cost).fold(f32::INFINITY, f32::min);
        for index in (1..self.steps.len()).rev() {
            let step = &mut self.steps[index];
            if step.state != StepState::Expanded {
                step.mass = (cheapest - step.total_cost).max(-30.0).exp();
            }
            let parent = step.parent;
            let mass = step.mass;
            self.steps[parent].mass += mass;
        }
    }
}

impl Step {
    const ROOT: Self = Self {
        category: CategoryId::ROOT,
        parent: 0,
        state: StepState::Open,
        choice_count: 0,
        was_choice: false,
        is_best: false,
        margin: 0.0,
        margin_gap: 0.0,
        lift: 0.0,
        similarity: None,
        example_count: 0,
        cost: 0.0,
        total_cost: 0.0,
        mass: 0.0,
    };
}

pub fn compute_step_cost(margin: f32) -> f32 {
    (1.0 - margin).max(0.0).powi(3)
}

/// Like [`find_top_classes`], for any `max_count`.
fn sort_top_classes(margins: &[f32], max_count: usize) -> Vec<usize> {
    let mut classes: Vec<_> = (0..margins.len()).collect();
    classes.sort_by(|&a, &b| margins[b].total_cmp(&margins[a]));
    classes.truncate(max_count);
    classes
}

/// Returns the classes with the highest margins, best first, and their count.
fn find_top_classes(margins: &[f32]) -> ([usize; BEAM_WIDTH], usize) {
    // Pack the order-preserving bits of the margin above the class, for a branchless sort.
    let mut best = [0u64; BEAM_WIDTH];
    for (class, margin) in (0u32..).zip(margins) {
        let bits = margin.to_bits();
        let ordered = if margin.is_sign_negative() { !bits } else { bits | 1 << 31 };
        let mut entry = u64::from(ordered) << 32 | u64::from(!class);
        for slot in &mut best {
            (*slot, entry) = (entry.max(*slot), entry.min(*slot));
        }
    }
    (best.map(|entry| !(entry as u32) as usize), margins.len().min(BEAM_WIDTH))
}
