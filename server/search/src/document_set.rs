//! A bit set of the documents of a [`Snapshot`](super::snapshot::Snapshot).

#[derive(Clone)]
pub struct DocumentSet {
    blocks: Vec<u64>,
}

fn locate_bit(document: u32) -> (usize, u64) {
    (document as usize / 64, 1 << (document % 64))
}

impl DocumentSet {
    /// An empty set for the documents `0..capacity`.
    pub fn new(capacity: u32) -> Self {
        Self { blocks: vec![0; capacity.div_ceil(64) as usize] }
    }

    pub fn insert(&mut self, document: u32) {
        let (index, mask) = locate_bit(document);
        self.blocks[index] |= mask;
    }

    pub fn contains(&self, document: u32) -> bool {
        let (index, mask) = locate_bit(document);
        self.blocks[index] & mask != 0
    }

    pub fn len(&self) -> usize {
        self.count_common(self)
    }

    /// The size of the intersection.
    pub fn count_common(&self, other: &Self) -> usize {
        let pairs = self.blocks.iter().zip(&other.blocks);
        // Baseline x86-64 has no instruction that counts bits.
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || pairs.map(|(own, other)| (own & other).count_ones() as usize).sum(),
        )
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.blocks.iter().zip(&other.blocks).all(|(own, other)| own & other == 0)
    }

    pub fn intersect_with(&mut self, other: &Self) {
        self.blocks.iter_mut().zip(&other.blocks).for_each(|(own, other)| *own &= other);
    }

    pub fn union_with(&mut self, other: &Self) {
        self.blocks.iter_mut().zip(&other.blocks).for_each(|(own, other)| *own |= other);
    }

    pub fn subtract(&mut self, other: &Self) {
        self.blocks.iter_mut().zip(&other.blocks).for_each(|(own, other)| *own &= !other);
    }

    /// In ascending order.
    pub fn to_vec(&self) -> Vec<u32> {
        let mut documents = Vec::with_capacity(self.len());
        for (index, mut block) in (0..).zip(self.blocks.iter().copied()) {
            while block != 0 {
                documents.push(index * 64 + block.trailing_zeros());
                block &= block - 1;
            }
        }
        documents
    }
}

/// Maps each member of a set to its index in ascending order, so that per-document arrays need only
/// be as long as the set.
pub struct RankedSet {
    pub set: DocumentSet,
    /// For each block, the number of members in earlier blocks.
    block_ranks: Vec<u32>,
    pub documents: Vec<u32>,
}

impl RankedSet {
    pub fn new(set: DocumentSet) -> Self {
        let add_block =
            |rank: &mut u32, block: &u64| Some(std::mem::replace(rank, *rank + block.count_ones()));
        let mut block_ranks = Vec::with_capacity(set.blocks.len());
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || block_ranks.extend(set.blocks.iter().scan(0, add_block)),
        );
        Self { block_ranks, documents: set.to_vec(), set }
    }

    pub fn get_index(&self, document: u32) -> Option<usize> {
        let (index, mask) = locate_bit(document);
        let block = self.set.blocks[index];
        (block & mask != 0)
            .then(|| (self.block_ranks[index] + (block & (mask - 1)).count_ones()) as usize)
    }

    /// The first member that is greater than `document`.
    pub fn find_next(&self, document: u32) -> Option<u32> {
        self.documents.get(self.documents.partition_point(|&other| other <= document)).copied()
    }
}
