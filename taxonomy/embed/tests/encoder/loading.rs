//! Loading a model directory: its settings, and invalid or corrupt files.

use std::fs;
use std::path::Path;

use hamcod_embed::Encoder;
use safetensors::Dtype;
use serde_json::json;

use crate::fixture;

fn fingerprint_and_encode(model_directory: &Path) -> (String, Vec<Vec<f32>>) {
    let encoder = Encoder::open(model_directory).unwrap();
    (encoder.compute_fingerprint(), encoder.encode(&["Sailing boat, sailing boat".into()]).unwrap())
}

pub fn expect_open_error(model_directory: &Path) -> String {
    Encoder::open(model_directory).err().unwrap().to_string()
}

#[test]
fn fingerprint_changes_whenever_the_vectors_do() {
    let original = fingerprint_and_encode(fixture::create_model(1).path());
    assert_eq!(fingerprint_and_encode(fixture::create_model(1).path()), original);
    let pooled = fixture::create_model(1);
    let shortened = fixture::create_model(1);
    fixture::edit_json(
        pooled.path(),
        "1_Pooling/config.json",
        json!({ "pooling_mode_cls_token": true }),
    );
    fixture::edit_json(
        shortened.path(),
        "sentence_bert_config.json",
        json!({ "max_seq_length": 4 }),
    );
    assert_eq!(Encoder::open(shortened.path()).unwrap().tokenize("sailing boat"), [1, 3, 4, 2]);
    for other in [fixture::create_model(2), pooled, shortened] {
        let (fingerprint, vectors) = fingerprint_and_encode(other.path());
        assert_ne!(fingerprint, original.0);
        assert_ne!(vectors, original.1);
    }
}

#[test]
fn weights_may_have_half_precision() {
    let model = fixture::create_model(1);
    let (_, vectors) = fingerprint_and_encode(model.path());
    for dtype in [Dtype::F16, Dtype::BF16] {
        fixture::write_weights(model.path(), 1, dtype);
        assert_eq!(fingerprint_and_encode(model.path()).1, vectors);
    }
}

#[test]
fn unigram_tokenizer_returns_the_most_probable_pieces() {
    let model = fixture::create_model(1);
    fixture::edit_json(
        model.path(),
        "tokenizer.json",
        json!({
            "normalizer": { "type": "Lowercase" },
            "pre_tokenizer": { "type": "Sequence", "pretokenizers": [
                { "type": "WhitespaceSplit" },
                { "type": "Metaspace", "replacement": "▁", "add_prefix_space": true },
            ] },
            "model": { "type": "Unigram", "unk_id": 0, "vocab": [
                ["<unk>", 0], ["<s>", 0], ["</s>", 0], ["▁", -1],
                ["▁sail", -2], ["ing", -2], ["▁sailin", -3], ["g", -3],
            ] },
        }),
    );
    assert_eq!(
        Encoder::open(model.path()).unwrap().tokenize("Sailing  ??g"),
        [1, 4, 5, 3, 0, 7, 2]
    );
}

#[test]
fn unsupported_model_error_names_the_file_and_reason() {
    let post_processor =
        json!({ "type": "BertProcessing", "cls": ["[CLS]", 9], "sep": ["[SEP]", 2] });
    let cases = [
        ("config.json", json!({ "model_type": "mpnet" }), "mpnet"),
        ("config.json", json!({ "hidden_act": "relu" }), "relu"),
        ("config.json", json!({ "num_attention_heads": 0 }), "sizes"),
        ("modules.json", json!([{ "type": "sentence_transformers.models.Dense" }]), "Dense"),
        ("1_Pooling/config.json", json!({ "pooling_mode": "max" }), "max"),
        ("sentence_bert_config.json", json!({ "max_seq_length": 0 }), "max_seq_length"),
        ("tokenizer.json", json!({ "model": { "type": "WordPiece" } }), "vocab"),
        ("tokenizer.json", json!({ "post_processor": null }), "post_processor"),
        (
            "tokenizer.json",
            json!({ "post_processor": post_processor }),
            "token id 9 is out of range",
        ),
    ];
    for (file, changes, reason) in cases {
        let model = fixture::create_model(1);
        fixture::edit_json(model.path(), file, changes);
        let message = expect_open_error(model.path());
        assert!(message.contains(file) && message.contains(reason), "{message}");
    }
}

#[test]
fn weights_must_match_the_config() {
    for key in ["vocab_size", "intermediate_size", "num_hidden_layers"] {
        let model = fixture::create_model(1);
        fixture::edit_json(model.path(), "config.json", json!({ key: u64::MAX }));
        assert!(expect_open_error(model.path()).contains("model.safetensors"));
    }
}

#[test]
fn error_names_a_truncated_or_missing_file() {
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let model = fixture::create_model(1);
        let file = model.path().join(name);
        let contents = fs::read(&file).unwrap();
        for length in [0, 20, contents.len() - 1] {
            fs::write(&file, &contents[..length]).unwrap();
            assert!(expect_open_error(model.path()).contains(name));
        }
        fs::remove_file(file).unwrap();
        assert!(expect_open_error(model.path()).contains(name));
    }
}

#[test]
fn read_error_after_opening_is_returned() {
    let model = fixture::create_model(1);
    let encoder = Encoder::open(model.path()).unwrap();
    let texts = ["sailing".to_owned()];
    assert_eq!(encoder.encode(&texts).unwrap()[0].len(), encoder.dimension_count());
    fs::write(model.path().join("model.safetensors"), []).unwrap();
    assert!(encoder.encode(&texts).unwrap_err().to_string().contains("model.safetensors"));
}

#[test]
fn corrupt_weights_byte_is_rejected_or_changes_the_fingerprint() {
    let model = fixture::create_model(1);
    let file = model.path().join("model.safetensors");
    let contents = fs::read(&file).unwrap();
    let (original, _) = fingerprint_and_encode(model.path());
    for index in (0..contents.len()).step_by(3) {
        let mut bytes = contents.clone();
        bytes[index] ^= if index % 2 == 0 { 0x01 } else { 0x40 };
        fs::write(&file, bytes).unwrap();
        if let Ok(encoder) = Encoder::open(model.path()) {
            assert_ne!(encoder.compute_fingerprint(), original);
            let vectors = encoder.encode(&["sailing".into()]).unwrap();
            assert!(vectors[0].iter().all(|value| value.is_finite()));
        }
    }
}
