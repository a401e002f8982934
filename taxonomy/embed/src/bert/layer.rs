//! One layer of the transformer.

use super::activations::apply_gelu;
use super::attention::Attention;
use super::dense::Dense;
use super::norm::LayerNorm;
use crate::Error;
use crate::config::BertConfig;
use crate::tensors::TensorFile;

pub struct Layer {
    qkv_projection: Dense,
    attention_output: Dense,
    attention_norm: LayerNorm,
    intermediate: Dense,
    output: Dense,
    output_norm: LayerNorm,
}

/// Intermediate buffers, shared by all layers of one forward pass.
pub struct ScratchBuffers {
    attention: Attention,
    projected: Vec<f32>,
    attended: Vec<f32>,
    activations: Vec<f32>,
    sublayer_output: Vec<f32>,
}

impl ScratchBuffers {
    pub fn new(token_count: usize, config: BertConfig) -> Self {
        let allocate_rows = |width: usize| vec![0.0; token_count * width];
        Self {
            attention: Attention::new(config),
            projected: allocate_rows(3 * config.hidden_size),
            attended: allocate_rows(config.hidden_size),
            activations: allocate_rows(config.intermediate_size),
            sublayer_output: allocate_rows(config.hidden_size),
        }
    }
}

impl Layer {
    pub fn load(tensors: &TensorFile, index: usize, config: BertConfig) -> Result<Self, Error> {
        let hidden_size = config.hidden_size;
        let intermediate_size = config.intermediate_size;
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let load_dense =
            |part, inputs, outputs| Dense::load(tensors, &[name(part)], inputs, outputs);
        let qkv_names =
            ["query", "key", "value"].map(|role| name(&format!("attention.self.{role}")));
        Ok(Self {
            qkv_projection: Dense::load(tensors, &qkv_names, hidden_size, hidden_size)?,
            attention_output: load_dense("attention.output.dense", hidden_size, hidden_size)?,
            attention_norm: LayerNorm::load(tensors, &name("attention.output.LayerNorm"), config)?,
            intermediate: load_dense("intermediate.dense", hidden_size, intermediate_size)?,
            output: load_dense("output.dense", intermediate_size, hidden_size)?,
            output_norm: LayerNorm::load(tensors, &name("output.LayerNorm"), config)?,
        })
    }

    pub fn apply(&self, states: &mut [f32], lengths: &[usize], scratch: &mut ScratchBuffers) {
        let ScratchBuffers { attention, projected, attended, activations, sublayer_output } =
            scratch;
        self.qkv_projection.apply(states, projected);
        attention.apply(projected, lengths, attended);
        self.attention_output.apply(attended, sublayer_output);
        self.attention_norm.add_and_apply(states, sublayer_output);
        self.intermediate.apply(states, activations);
        apply_gelu(activations);
        self.output.apply(activations, sublayer_output);
        self.output_norm.add_and_apply(states, sublayer_output);
    }
}
