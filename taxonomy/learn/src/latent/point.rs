//! Vector arithmetic in the LSA space.

pub const DIMENSIONS: usize = 40;
/// A vector with a smaller norm is treated as zero.
pub const MIN_NORM: f32 = 1e-3;

pub type Point = [f32; DIMENSIONS];

pub fn add_scaled(sum: &mut Point, point: &Point, scale: f32) {
    sum.iter_mut().zip(point).for_each(|(sum, value)| *sum += value * scale);
}

pub fn dot(a: &Point, b: &Point) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Returns the unit vector of the first `dimensions` coordinates, or `None` if they are near zero.
pub fn normalize_prefix(point: &Point, dimensions: usize) -> Option<Point> {
    let mut point = *point;
    point[dimensions..].fill(0.0);
    let norm = dot(&point, &point).sqrt();
    (norm > MIN_NORM).then(|| point.map(|value| value / norm))
}
