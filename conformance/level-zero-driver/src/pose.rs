//! The devices that the driver can pose as. Their answers are those of Intel's driver, from the files in `answers/`.

use std::collections::BTreeMap;
use std::env;
use std::sync::LazyLock;

use level_zero_sys::*;

use crate::object;

const ANSWERS: [(&str, &str); 4] = [
    ("tgllp", include_str!("../answers/tgllp.txt")),
    ("dg2", include_str!("../answers/dg2.txt")),
    ("pvc", include_str!("../answers/pvc.txt")),
    ("bmg", include_str!("../answers/bmg.txt")),
];

/// One device for each name in `TEST_DRIVER_POSE`. The driver's own answers are those of the first.
pub(crate) static POSES: LazyLock<Vec<Pose>> =
    LazyLock::new(|| env::var("TEST_DRIVER_POSE").as_deref().unwrap_or("pvc").split(',').map(Pose::new).collect());

/// A device that the driver poses as. The address of this struct is the device's handle.
pub(crate) struct Pose {
    pub name: String,
    answers: BTreeMap<&'static str, Vec<u64>>,
}

impl Pose {
    /// A GPU's name may be followed by `-emulating`, for `f64` in software, or by `-cpu`. Only as a CPU does the device
    /// get the modules that avoid the faults of the runtime behind it.
    fn new(name: &str) -> Self {
        let (gpu, variant) = name.split_once('-').unwrap_or((name, ""));
        let (_, text) = ANSWERS.iter().find(|(known, _)| *known == gpu).expect("there are answers for the GPU");
        let answer = |line: &'static str| {
            let mut words = line.split_whitespace();
            (words.next().unwrap(), words.map(|word| u64::from_str_radix(&word[2..], 16).unwrap()).collect())
        };
        let mut answers = BTreeMap::from_iter(text.lines().map(answer));
        match variant {
            "" => None,
            "cpu" => answers.insert("type_", vec![ZE_DEVICE_TYPE_CPU.into()]),
            "emulating" => {
                let soft = answers["fp32flags"][0] | u64::from(ZE_DEVICE_FP_FLAG_SOFT_FLOAT);
                answers.insert("fp64flags", vec![soft])
            }
            _ => panic!("there is no pose `{name}`"),
        };
        Self { name: format!("test driver posing as {name}"), answers }
    }

    pub(crate) unsafe fn of(device: ze_device_handle_t) -> &'static Self {
        object(device)
    }

    pub(crate) fn all(&self, question: &str) -> &[u64] {
        &self.answers[question]
    }

    pub(crate) fn get<T: TryFrom<u64>>(&self, question: &str) -> T {
        T::try_from(self.all(question)[0]).ok().expect("the answer fits its field")
    }

    pub(crate) fn has(&self, question: &str, flag: u32) -> bool {
        self.get::<u32>(question) & flag != 0
    }

    /// The size of the largest allocation that does not need the relaxed limit.
    pub(crate) fn plain_allocation(&self) -> usize {
        self.get("maxMemAllocSize")
    }
}
