//! Reads tensors from a safetensors file on demand.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use crate::Error;
use crate::files::parse_json;

const MAX_HEADER_BYTES: u64 = 1 << 24;

pub struct TensorFile {
    path: PathBuf,
    file: File,
    header: Metadata,
    data_start: u64,
}

/// A tensor's position, validated to be within the file.
#[derive(Clone, Copy)]
pub struct TensorLocation {
    start: u64,
    element_count: usize,
    dtype: Dtype,
}

impl TensorFile {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(Error::io(path))?;
        let size = file.metadata().map_err(Error::io(path))?.len();
        let invalid_header = || Error::corrupt(path, "invalid safetensors header");
        let mut length = [0; 8];
        file.read_exact_at(&mut length, 0).map_err(|_| invalid_header())?;
        let length = u64::from_le_bytes(length);
        if length > MAX_HEADER_BYTES || 8 + length > size {
            return Err(invalid_header());
        }
        let mut header = vec![0; length as usize];
        file.read_exact_at(&mut header, 8).map_err(Error::io(path))?;
        let header: Metadata = parse_json(path, &header)?;
        let data_start = 8 + length;
        let data_length = (size - 8 - length) as usize;
        if header.data_len() > data_length {
            let reason = format!(
                "truncated: {data_length} bytes of tensor data, expected {}",
                header.data_len()
            );
            return Err(Error::corrupt(path, reason));
        }
        Ok(Self { path: path.to_owned(), file, header, data_start })
    }

    pub fn get_shape(&self, name: &str) -> Option<&[usize]> {
        self.header.info(name).map(|info| &info.shape[..])
    }

    pub fn find_tensor(&self, name: &str, shape: &[usize]) -> Result<TensorLocation, Error> {
        self.locate_tensor(name, shape, is_float)
    }

    /// Also accepts 8-bit integers, for a caller whose result is independent of the tensor's scale.
    pub fn find_unscaled_tensor(
        &self,
        name: &str,
        shape: &[usize],
    ) -> Result<TensorLocation, Error> {
        self.locate_tensor(name, shape, |dtype| is_float(dtype) || dtype == Dtype::I8)
    }

    fn locate_tensor(
        &self,
        name: &str,
        shape: &[usize],
        is_supported: fn(Dtype) -> bool,
    ) -> Result<TensorLocation, Error> {
        let corrupt = |reason: &str| Error::corrupt(&self.path, format!("tensor {name} {reason}"));
        // A model saved with a task head has the `bert.` prefix.
        let info = self.header.info(name).or_else(|| self.header.info(&format!("bert.{name}")));
        let info = info.ok_or_else(|| corrupt("is missing"))?;
        if !is_supported(info.dtype) {
            return Err(Error::unsupported(&self.path, format!("tensor dtype {:?}", info.dtype)));
        }
        if info.shape != shape {
            return Err(corrupt(&format!("has shape {:?}, expected {shape:?}", info.shape)));
        }
        // safetensors has validated that the shape matches the tensor's byte range.
        let (start, _) = info.data_offsets;
        let element_count = shape.iter().product();
        Ok(TensorLocation {
            start: self.data_start + start as u64,
            element_count,
            dtype: info.dtype,
        })
    }

    pub fn load_tensor(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Error> {
        let tensor = self.find_tensor(name, shape)?;
        let mut values = vec![0.0; tensor.element_count];
        self.read_values(tensor, 0, &mut values)?;
        if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Err(Error::corrupt(
                &self.path,
                format!("tensor {name} has a non-finite value"),
            ));
        }
        Ok(values)
    }

    /// Loads a vector of `length` integers, and checks that each is in `0..bound`.
    pub fn load_indices(
        &self,
        name: &str,
        length: usize,
        bound: usize,
    ) -> Result<Vec<usize>, Error> {
        let tensor =
            self.locate_tensor(name, &[length], |dtype| matches!(dtype, Dtype::I32 | Dtype::I64))?;
        let bytes = self.read_bytes(tensor, 0, length)?;
        let mut indices = vec![0; length];
        match tensor.dtype {
            Dtype::I32 => {
                decode_values(&bytes, &mut indices, |bytes| i32::from_le_bytes(bytes).into())
            }
            _ => decode_values(&bytes, &mut indices, i64::from_le_bytes),
        }
        let check_index = |index: i64| {
            usize::try_from(index).ok().filter(|&index| index < bound).ok_or_else(|| {
                let reason = format!("tensor {name} has index {index}, outside 0..{bound}");
                Error::corrupt(&self.path, reason)
            })
        };
        indices.into_iter().map(check_index).collect()
    }

    /// Fills `values` with the tensor's elements, starting at `first_index`.
    pub fn read_values(
        &self,
        tensor: TensorLocation,
        first_index: usize,
        values: &mut [f32],
    ) -> Result<(), Error> {
        let bytes = self.read_bytes(tensor, first_index, values.len())?;
        match tensor.dtype {
            Dtype::I8 => decode_values(&bytes, values, |bytes| i8::from_le_bytes(bytes).into()),
            Dtype::F64 => decode_values(&bytes, values, |bytes| f64::from_le_bytes(bytes) as f32),
            Dtype::F16 => decode_values(&bytes, values, |bytes| f16::from_le_bytes(bytes).into()),
            Dtype::BF16 => decode_values(&bytes, values, |bytes| bf16::from_le_bytes(bytes).into()),
            _ => decode_values(&bytes, values, f32::from_le_bytes),
        }
        Ok(())
    }

    fn read_bytes(
        &self,
        tensor: TensorLocation,
        first_index: usize,
        element_count: usize,
    ) -> Result<Vec<u8>, Error> {
        let size = tensor.dtype.bitsize() / 8;
        let mut bytes = vec![0; element_count * size];
        let offset = tensor.start + (first_index * size) as u64;
        self.file.read_exact_at(&mut bytes, offset).map_err(Error::io(&self.path))?;
        Ok(bytes)
    }

    pub fn compute_checksum(&self) -> Result<u32, Error> {
        let mut reader = BufReader::with_capacity(1 << 18, &self.file);
        let mut hasher = crc32fast::Hasher::new();
        loop {
            let bytes = reader.fill_buf().map_err(Error::io(&self.path))?;
            let length = bytes.len();
            if length == 0 {
                return Ok(hasher.finalize());
            }
            hasher.update(bytes);
            reader.consume(length);
        }
    }
}

fn is_float(dtype: Dtype) -> bool {
    matches!(dtype, Dtype::F64 | Dtype::F32 | Dtype::F16 | Dtype::BF16)
}

fn decode_values<T, const SIZE: usize>(
    bytes: &[u8],
    values: &mut [T],
    convert: impl Fn([u8; SIZE]) -> T,
) {
    values.iter_mut().zip(bytes.as_chunks().0).for_each(|(value, bytes)| *value = convert(*bytes));
}
