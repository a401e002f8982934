//! Compares the real English model with output from Python's sentence-transformers 6.3.

use std::path::Path;
use std::sync::LazyLock;

use hamcod_embed::{ENGLISH_MODEL, Encoder, fetch_model};

static ENCODER: LazyLock<Encoder> = LazyLock::new(|| {
    let cache_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
    Encoder::open(&fetch_model(ENGLISH_MODEL, &cache_directory, |_, _| {}).unwrap()).unwrap()
});

const UNUSUAL_TEXT: &str = "Café CRÈME, naïve 東京 [SEP] unbelievability 🙂\u{200b}\0!";

#[test]
fn tokens_match_the_reference() {
    let expected = [
        101, 7668, 13675, 21382, 1010, 15743, 1879, 1755, 102, 4895, 8671, 2666, 3567, 8553, 100,
        999, 102,
    ];
    assert_eq!(ENCODER.tokenize(UNUSUAL_TEXT), expected);
}

#[test]
fn vectors_match_the_reference() {
    let cases = [
        ("A guide to growing tomatoes on a balcony.", [-0.070346, 0.071662, -0.094974, 0.033878]),
        ("", [-0.118838, 0.048299, -0.002548, -0.011011]),
        (UNUSUAL_TEXT, [0.082599, 0.000415, 0.079389, -0.015636]),
        (&"Knots for sailors. ".repeat(200_000), [-0.055588, -0.068197, 0.051381, 0.006276]),
    ];
    let vectors = ENCODER.encode(&cases.map(|(text, _)| text.to_owned())).unwrap();
    assert_eq!(vectors.len(), cases.len());
    for (vector, (_, expected)) in vectors.iter().zip(cases) {
        assert_eq!(vector.len(), 384);
        assert!((vector.iter().map(|value| value * value).sum::<f32>() - 1.0).abs() < 1e-5);
        // The reference is in 32-bit floats. Quantization moves a coordinate by about 0.0025.
        let is_close =
            vector.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 0.008);
        assert!(is_close, "got {:?}, expected {expected:?}", &vector[..4]);
    }
}

#[test]
fn vector_is_independent_of_its_batch() {
    let texts: Vec<String> = (0..40).map(|count| "tide tables ".repeat(count % 23)).collect();
    let unbatched: Vec<_> =
        texts.chunks(1).flat_map(|text| ENCODER.encode(text).unwrap()).collect();
    assert_eq!(ENCODER.encode(&texts).unwrap(), unbatched);
    assert!(ENCODER.encode(&[]).unwrap().is_empty());
}
