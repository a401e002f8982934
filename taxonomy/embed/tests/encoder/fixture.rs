//! A model with random weights, small enough to write for each test.

use std::fs;
use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tempfile::TempDir;

const HIDDEN_SIZE: usize = 6;

pub fn create_model(seed: u64) -> TempDir {
    let model_directory = tempfile::tempdir().unwrap();
    let write =
        |name, json: Value| fs::write(model_directory.path().join(name), json.to_string()).unwrap();
    write(
        "config.json",
        json!({
            "model_type": "bert", "hidden_size": HIDDEN_SIZE, "intermediate_size": 10, "vocab_size": 9,
            "num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 16,
            "type_vocab_size": 2, "layer_norm_eps": 1e-12,
        }),
    );
    write(
        "tokenizer.json",
        json!({
            "version": "1.0",
            "added_tokens": [],
            "normalizer": {
                "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                "lowercase": true, "strip_accents": null,
            },
            "pre_tokenizer": { "type": "BertPreTokenizer" },
            "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
            "model": {
                "type": "WordPiece",
                "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 20,
                "vocab": { "[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "sail": 3, "##ing": 4, "boat": 5 },
            },
        }),
    );
    write_weights(model_directory.path(), seed, Dtype::F32);
    model_directory
}

pub fn write_weights(model_directory: &Path, seed: u64, dtype: Dtype) {
    let mut shapes = Vec::new();
    for (table, rows) in [("word", 9), ("position", 16), ("token_type", 2)] {
        shapes.push((format!("embeddings.{table}_embeddings.weight"), vec![rows, HIDDEN_SIZE]));
    }
    let mut add_layer = |name: &str, shape: &[usize]| {
        shapes.push((format!("{name}.weight"), shape.to_vec()));
        shapes.push((format!("{name}.bias"), shape[..1].to_vec()));
    };
    add_layer("embeddings.LayerNorm", &[HIDDEN_SIZE]);
    for part in ["self.query", "self.key", "self.value", "output.dense"] {
        add_layer(&format!("encoder.layer.0.attention.{part}"), &[HIDDEN_SIZE, HIDDEN_SIZE]);
    }
    add_layer("encoder.layer.0.attention.output.LayerNorm", &[HIDDEN_SIZE]);
    add_layer("encoder.layer.0.intermediate.dense", &[10, HIDDEN_SIZE]);
    add_layer("encoder.layer.0.output.dense", &[HIDDEN_SIZE, 10]);
    add_layer("encoder.layer.0.output.LayerNorm", &[HIDDEN_SIZE]);

    // Multiples of 1/16, which every dtype represents exactly.
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut random_bytes = |_| match (f32::from(rng.i8(-16..16)) / 16.0, dtype) {
        (value, Dtype::F16) => half::f16::from_f32(value).to_le_bytes().to_vec(),
        (value, Dtype::BF16) => half::bf16::from_f32(value).to_le_bytes().to_vec(),
        (value, _) => value.to_le_bytes().to_vec(),
    };
    let random_tensor = |(_, shape): &(_, Vec<usize>)| {
        (0..shape.iter().product::<usize>()).flat_map(&mut random_bytes).collect()
    };
    let data: Vec<Vec<u8>> = shapes.iter().map(random_tensor).collect();
    let tensors = shapes.into_iter().zip(&data);
    let views =
        tensors.map(|((name, shape), data)| (name, TensorView::new(dtype, shape, data).unwrap()));
    safetensors::serialize_to_file(views, None, &model_directory.join("model.safetensors"))
        .unwrap();
}

/// Merges `changes` into the JSON file `name`, creating it if necessary.
pub fn edit_json(model_directory: &Path, name: &str, changes: Value) {
    let path = model_directory.join(name);
    let mut json =
        fs::read(&path).map_or(json!({}), |bytes| serde_json::from_slice(&bytes).unwrap());
    match changes {
        Value::Object(changes) => json.as_object_mut().unwrap().extend(changes),
        replacement => json = replacement,
    }
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, json.to_string()).unwrap();
}
