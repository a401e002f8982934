use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::{Method, StatusCode};
use serde_json::json;
use tempfile::TempDir;
use tokio::sync::{oneshot, watch};

use crate::website::serve_on_loopback;

const HIDDEN_SIZE: usize = 32;
const POSITION_COUNT: usize = 128;
const SPECIAL_TOKENS: [&str; 3] = ["[UNK]", "[CLS]", "[SEP]"];
/// The model's whole vocabulary. The words of one topic have the same vector.
const TOPICS: [&str; 4] = [
    "bread sourdough rye flour yeast dough loaves baking baguette brioche ciabatta",
    "cheese milk rennet dairies ripening camembert gouda brie cheddar",
    "cycling bicycle wheels gears pedals spokes peloton derailleur",
    "sailing boats sea yachts regattas ocean",
];

/// A model hub on loopback, which serves a tiny BERT under every name, and a model cache for it.
pub struct MockHub {
    endpoint: String,
    cache_home: TempDir,
    /// The method and path of each request.
    requests: Arc<Mutex<Vec<(Method, String)>>>,
    is_stalled: watch::Sender<bool>,
    _stop_sender: oneshot::Sender<()>,
}

impl MockHub {
    pub fn start() -> Self {
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let (is_stalled, stall_receiver) = watch::channel(false);
        let request_log = requests.clone();
        let router = Router::new().fallback(move |request: Request| {
            let path = request.uri().path().to_owned();
            request_log.lock().unwrap().push((request.method().clone(), path.clone()));
            let is_download = request.method() == Method::GET;
            let mut stall_receiver = stall_receiver.clone();
            async move {
                if is_download && path.ends_with(".safetensors") {
                    let _ = stall_receiver.wait_for(|is_stalled| !is_stalled).await;
                }
                let file = path.split_once("/resolve/main/");
                file.and_then(|(model, file_name)| Self::build_file(model, file_name))
                    .ok_or(StatusCode::NOT_FOUND)
            }
        });
        let (endpoint, stop_sender) = serve_on_loopback(router);
        let cache_home = tempfile::tempdir().unwrap();
        Self { endpoint, cache_home, requests, is_stalled, _stop_sender: stop_sender }
    }

    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    pub fn cache_home(&self) -> &Path {
        self.cache_home.path()
    }

    /// While it is stalled, requests for weights wait.
    pub fn set_stalled(&self, is_stalled: bool) {
        self.is_stalled.send_replace(is_stalled);
    }

    pub fn count_requests(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    /// The model of each request for weights so far.
    pub fn list_downloads(&self) -> Vec<String> {
        let requests = self.requests.lock().unwrap();
        let models = requests
            .iter()
            .filter(|(method, _)| method == Method::GET)
            .filter_map(|(_, path)| path[1..].strip_suffix("/resolve/main/model.safetensors"));
        models.map(str::to_owned).collect()
    }

    /// The weights depend on the name of `model`.
    pub fn build_file(model: &str, file_name: &str) -> Option<Vec<u8>> {
        let words = TOPICS.iter().flat_map(|topic| topic.split(' '));
        let tokens: Vec<_> = SPECIAL_TOKENS.into_iter().chain(words).collect();
        let content = match file_name {
            "model.safetensors" => return Some(build_weights(&tokens, model.len())),
            "config.json" => json!({
                "model_type": "bert", "hidden_size": HIDDEN_SIZE, "intermediate_size": HIDDEN_SIZE,
                "vocab_size": tokens.len(), "num_attention_heads": 2, "num_hidden_layers": 1,
                "max_position_embeddings": POSITION_COUNT, "type_vocab_size": 2,
                "layer_norm_eps": 1e-12,
            }),
            "tokenizer.json" => {
                let ids = tokens.iter().enumerate().map(|(id, &token)| (token.into(), id.into()));
                json!({
                    "version": "1.0",
                    "added_tokens": [],
                    "normalizer": {
                        "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                        "lowercase": true, "strip_accents": null,
                    },
                    "pre_tokenizer": { "type": "BertPreTokenizer" },
                    "post_processor": {
                        "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2],
                    },
                    "model": {
                        "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                        "max_input_chars_per_word": 20, "vocab": serde_json::Map::from_iter(ids),
                    },
                })
            }
            _ => return None,
        };
        Some(content.to_string().into_bytes())
    }
}

/// The encoder layer's matrices are zero, so a text's vector is the mean of its tokens' vectors.
/// `rotation` shifts the axes.
fn build_weights(tokens: &[&str], rotation: usize) -> Vec<u8> {
    let mut word_vectors = vec![0.0; tokens.len() * HIDDEN_SIZE];
    for (&token, vector) in tokens.iter().zip(word_vectors.chunks_mut(HIDDEN_SIZE)) {
        let topic = TOPICS.iter().position(|topic| topic.split(' ').any(|word| word == token));
        if let Some(axis) = topic.or((token == "[CLS]").then_some(TOPICS.len())) {
            vector[(axis + rotation) % HIDDEN_SIZE] = 1.0;
        }
    }

    let mut header = serde_json::Map::new();
    let mut data = Vec::new();
    let mut add_tensor = |name: &str, shape: &[usize], values: &[f32]| {
        let start = data.len();
        let values = values.iter().cycle().take(shape.iter().product());
        data.extend(values.flat_map(|value| value.to_le_bytes()));
        let entry = json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] });
        header.insert(name.into(), entry);
    };
    add_tensor("embeddings.word_embeddings.weight", &[tokens.len(), HIDDEN_SIZE], &word_vectors);
    add_tensor("embeddings.position_embeddings.weight", &[POSITION_COUNT, HIDDEN_SIZE], &[0.0]);
    add_tensor("embeddings.token_type_embeddings.weight", &[2, HIDDEN_SIZE], &[0.0]);
    for norm in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        add_tensor(&format!("{norm}.LayerNorm.weight"), &[HIDDEN_SIZE], &[1.0]);
        add_tensor(&format!("{norm}.LayerNorm.bias"), &[HIDDEN_SIZE], &[0.0]);
    }
    for layer in [
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
        "intermediate.dense",
        "output.dense",
    ] {
        add_tensor(&format!("encoder.layer.0.{layer}.weight"), &[HIDDEN_SIZE; 2], &[0.0]);
        add_tensor(&format!("encoder.layer.0.{layer}.bias"), &[HIDDEN_SIZE], &[0.0]);
    }
    let header = serde_json::to_vec(&header).unwrap();
    [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat()
}
