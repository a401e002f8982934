//! A fully connected layer, in the fastest number format that the processor supports.

use super::linear::Linear;
#[cfg(target_arch = "x86_64")]
use super::quantized::QuantizedLinear;
use crate::Error;
use crate::tensors::TensorFile;

pub enum Dense {
    Float(Linear),
    #[cfg(target_arch = "x86_64")]
    Quantized(QuantizedLinear),
}

impl Dense {
    /// Loads the layers in `names`, which share one input, and concatenates their outputs.
    pub fn load(
        tensors: &TensorFile,
        names: &[String],
        input_count: usize,
        output_count: usize,
    ) -> Result<Self, Error> {
        let mut weights = Vec::new();
        let mut biases = Vec::new();
        for name in names {
            weights.extend(
                tensors.load_tensor(&format!("{name}.weight"), &[output_count, input_count])?,
            );
            biases.extend(tensors.load_tensor(&format!("{name}.bias"), &[output_count])?);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(linear) = QuantizedLinear::new(&weights, &biases) {
            return Ok(Self::Quantized(linear));
        }
        Ok(Self::Float(Linear::new(&weights, &biases)))
    }

    pub fn apply(&self, input: &[f32], output: &mut [f32]) {
        match self {
            Self::Float(linear) => linear.apply(input, output),
            #[cfg(target_arch = "x86_64")]
            Self::Quantized(linear) => linear.apply(input, output),
        }
    }
}
