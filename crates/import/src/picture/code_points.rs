//! A colour space that is given by the numbers of ITU-T H.273, as in PNG's cICP.

use moxcms::{
    CicpColorPrimaries, CicpProfile, ColorProfile, MatrixCoefficients, ToneReprCurve,
    TransferCharacteristics,
};

use super::stored::Model;
use vastmap_core::base::error::{Error, Result};

const CURVE_STEPS: u32 = 4096;
const UNSPECIFIED: u8 = 2;
const PQ: u8 = 16;
const HLG: u8 = 18;

#[derive(Clone, Copy)]
pub(crate) struct CodePoints {
    primaries: u8,
    transfer: u8,
    is_full_range: bool,
}

impl CodePoints {
    /// `None` if they say nothing.
    pub(super) fn new(primaries: u8, transfer: u8, is_full_range: bool) -> Option<Self> {
        (primaries != UNSPECIFIED && transfer != UNSPECIFIED).then_some(Self {
            primaries,
            transfer,
            is_full_range,
        })
    }

    pub(super) fn is_high_dynamic_range(self) -> bool {
        matches!(self.transfer, PQ | HLG)
    }

    pub(super) fn profile(self, model: Model) -> Result<ColorProfile> {
        let unknown = || Error::unsupported("its cICP names a colour space that is not known");
        let color_primaries =
            CicpColorPrimaries::try_from(self.primaries).map_err(|_| unknown())?;
        let transfer = TransferCharacteristics::try_from(self.transfer).map_err(|_| unknown())?;
        let mut profile = ColorProfile::new_from_cicp(CicpProfile {
            color_primaries,
            transfer_characteristics: transfer,
            matrix_coefficients: MatrixCoefficients::Identity,
            full_range: true,
        });
        if profile.red_trc.is_none() {
            return Err(unknown());
        }
        let curve = Some(self.curve(transfer));
        if matches!(model, Model::Grey | Model::GreyAlpha) {
            profile = ColorProfile::new_gray_with_gamma(1.0);
            profile.gray_trc = curve;
        } else {
            (profile.red_trc, profile.green_trc, profile.blue_trc) =
                (curve.clone(), curve.clone(), curve);
        }
        // The library would prefer these to the curve.
        profile.cicp = None;
        Ok(profile)
    }

    /// From a stored value to light, of which the white of a page is 1. What is brighter is cut off.
    fn curve(self, transfer: TransferCharacteristics) -> ToneReprCurve {
        // The values that ITU-R BT.2408 gives that white.
        let white = transfer.linearize(match self.transfer {
            PQ => 0.5807,
            HLG => 0.75,
            _ => 1.0,
        });
        let steps = (0..CURVE_STEPS).map(|step| {
            let stored = f64::from(step) / f64::from(CURVE_STEPS - 1);
            let value = if self.is_full_range {
                stored
            } else {
                (255.0 * stored - 16.0) / 219.0
            };
            (transfer.linearize(value.clamp(0.0, 1.0)) / white * 65535.0).round() as u16
        });
        ToneReprCurve::Lut(steps.collect())
    }
}
