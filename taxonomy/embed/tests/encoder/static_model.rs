//! Static models in model2vec's format.

use std::fs;

use hamcod_embed::Encoder;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;
use tempfile::TempDir;

use crate::fixture;
use crate::loading::expect_open_error;

/// A tensor's name, dtype, shape and values.
type Tensor = (&'static str, Dtype, &'static [usize], &'static [i8]);

/// The rows of `[UNK]`, `[CLS]`, `[SEP]`, `sail`, `##ing` and `boat`.
const ROWS: &[i8] = &[9, 9, 7, 7, 5, 5, 3, 0, 0, -4, 0, 2];
const EMBEDDINGS: Tensor = ("embeddings", Dtype::F32, &[6, 2], ROWS);

fn create_static_model(tensors: &[Tensor]) -> TempDir {
    let model = fixture::create_model(1);
    let config = json!({ "model_type": "model2vec", "normalize": true });
    fs::write(model.path().join("config.json"), config.to_string()).unwrap();
    let modules = json!([{ "type": "sentence_transformers.models.StaticEmbedding" }]);
    fixture::edit_json(model.path(), "modules.json", modules);
    let serialize_values = |&(_, dtype, _, values): &Tensor| {
        let to_bytes = |&value: &i8| match dtype {
            Dtype::F16 => half::f16::from(value).to_le_bytes().to_vec(),
            Dtype::F32 => f32::from(value).to_le_bytes().to_vec(),
            Dtype::F64 => f64::from(value).to_le_bytes().to_vec(),
            _ => i64::from(value).to_le_bytes()[..dtype.bitsize() / 8].to_vec(),
        };
        values.iter().flat_map(to_bytes).collect()
    };
    let data: Vec<Vec<u8>> = tensors.iter().map(serialize_values).collect();
    let views = tensors.iter().zip(&data).map(|(&(name, dtype, shape, _), data)| {
        (name, TensorView::new(dtype, shape.to_vec(), data).unwrap())
    });
    safetensors::serialize_to_file(views, None, &model.path().join("model.safetensors")).unwrap();
    model
}

fn encode_text(model: &TempDir, text: &str) -> Vec<f32> {
    Encoder::open(model.path()).unwrap().encode(&[text.to_owned()]).unwrap().remove(0)
}

#[test]
fn vector_is_the_normalized_mean_without_special_or_unknown_tokens() {
    let model = create_static_model(&[EMBEDDINGS]);
    let encoder = Encoder::open(model.path()).unwrap();
    assert_eq!(encoder.dimension_count(), 2);
    assert_eq!(encoder.tokenize("Sailing yacht"), [3, 4]);
    let texts = ["Sailing yacht", "", "boat sail boat", "yacht"].map(String::from);
    let expected = [[0.6, -0.8], [0.0, 0.0], [0.6, 0.8], [0.0, 0.0]];
    assert_eq!(encoder.encode(&texts).unwrap(), expected);
}

#[test]
fn unigram_unknown_token_is_ignored() {
    let model = create_static_model(&[EMBEDDINGS]);
    let vocabulary = json!([["a", -1], ["<unk>", 0], ["b", -1]]);
    let unigram = json!({ "type": "Unigram", "unk_id": 1, "vocab": vocabulary });
    fixture::edit_json(model.path(), "tokenizer.json", json!({ "model": unigram }));
    assert_eq!(Encoder::open(model.path()).unwrap().tokenize("azb"), [0, 2]);
}

#[test]
fn whitespace_regexes_collapse_each_run_to_one_space() {
    let vocabulary = json!([["a", -1], ["<unk>", 0], [" ", -1], ["\t", -1]]);
    let cases: [(_, &[u32]); 2] = [(" {2,}", &[0, 2, 0, 2, 3, 0]), (r"\s+", &[0, 2, 0, 2, 0])];
    for (regex, expected) in cases {
        let model = create_static_model(&[EMBEDDINGS]);
        let replace = json!({ "type": "Replace", "pattern": { "Regex": regex }, "content": " " });
        let changes = json!({
            "normalizer": { "type": "Sequence", "normalizers": [replace] },
            "pre_tokenizer": null,
            "model": { "type": "Unigram", "unk_id": 1, "vocab": vocabulary },
        });
        fixture::edit_json(model.path(), "tokenizer.json", changes);
        assert_eq!(Encoder::open(model.path()).unwrap().tokenize("a     a \ta"), expected);
    }
}

#[test]
fn long_text_is_read_up_to_8192_tokens() {
    let model = create_static_model(&[EMBEDDINGS]);
    let text = ["sail ".repeat(4096), "boat ".repeat(4096), "sail ".repeat(4096)].concat();
    assert_eq!(encode_text(&model, &text), encode_text(&model, "sail boat"));
}

#[test]
fn embeddings_may_have_any_supported_dtype() {
    for dtype in [Dtype::F64, Dtype::F16, Dtype::I8] {
        let model = create_static_model(&[("embeddings", dtype, &[6, 2], ROWS)]);
        assert_eq!(encode_text(&model, "sailing"), [0.6, -0.8], "{dtype:?}");
    }
}

#[test]
fn mapping_selects_the_row_and_weights_are_indexed_by_token() {
    for dtype in [Dtype::I32, Dtype::I64] {
        let model = create_static_model(&[
            ("embeddings", Dtype::F32, &[2, 2], &[1, 0, 0, 1]),
            ("mapping", dtype, &[6], &[0, 0, 0, 1, 1, 0]),
            ("weights", Dtype::F64, &[6], &[9, 9, 9, 1, 2, 4]),
        ]);
        assert_eq!(encode_text(&model, "sailing boat"), [0.8, 0.6]);
    }
}

#[test]
fn fingerprint_depends_on_the_tensors() {
    let compute_fingerprint = |tensors: &[Tensor]| {
        Encoder::open(create_static_model(tensors).path()).unwrap().compute_fingerprint()
    };
    let original = compute_fingerprint(&[EMBEDDINGS]);
    assert_eq!(compute_fingerprint(&[EMBEDDINGS]), original);
    assert_ne!(compute_fingerprint(&[("embeddings", Dtype::F32, &[6, 2], &[1; 12])]), original);
}

#[test]
fn inconsistent_tensors_are_rejected() {
    let cases: [(&[Tensor], &str); 9] = [
        (&[("table", Dtype::F32, &[6, 2], ROWS)], "embeddings is missing"),
        (&[("embeddings", Dtype::F32, &[6, 0], &[])], "not a matrix"),
        (&[("embeddings", Dtype::I32, &[6, 2], ROWS)], "dtype I32"),
        (&[("embeddings", Dtype::F32, &[4, 3], ROWS)], "token id 5 is out of range"),
        (&[EMBEDDINGS, ("mapping", Dtype::I32, &[5], &[0; 5])], "token id 5 is out of range"),
        (&[EMBEDDINGS, ("mapping", Dtype::I32, &[6], &[6; 6])], "index 6"),
        (&[EMBEDDINGS, ("mapping", Dtype::I64, &[6], &[-1; 6])], "index -1"),
        (&[EMBEDDINGS, ("mapping", Dtype::I32, &[6, 2], &[0; 12])], "mapping has shape"),
        (&[EMBEDDINGS, ("weights", Dtype::F32, &[5], &[1; 5])], "weights has shape"),
    ];
    for (tensors, reason) in cases {
        let message = expect_open_error(create_static_model(tensors).path());
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn read_error_is_returned_for_a_row_that_is_not_cached() {
    let model = create_static_model(&[EMBEDDINGS]);
    let encoder = Encoder::open(model.path()).unwrap();
    let vectors = encoder.encode(&["sailing".into()]).unwrap();
    fs::write(model.path().join("model.safetensors"), []).unwrap();
    assert_eq!(encoder.encode(&["sailing".into()]).unwrap(), vectors);
    let error = encoder.encode(&["boat".into()]).unwrap_err();
    assert!(error.to_string().contains("model.safetensors"));
}

#[test]
fn unsupported_module_is_rejected() {
    let model = create_static_model(&[EMBEDDINGS]);
    let modules = json!([{ "type": "sentence_transformers.models.Dense" }]);
    fixture::edit_json(model.path(), "modules.json", modules);
    assert!(expect_open_error(model.path()).contains("Dense"));
}
