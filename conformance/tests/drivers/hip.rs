//! Tests of the HIP back end that the conformance suite does not cover.

use sycl_rs::prelude::*;
use sycl_rs_conformance::child_says;

const HIP: (&str, &str) = ("SYCL_RS_DEVICE", "hip");

/// ROCm's own runtime, on a machine that has no GPU for it.
mod real {
    use super::*;

    #[test]
    fn without_a_gpu_the_back_end_is_left_out() {
        let hidden = [HIP, ("HIP_VISIBLE_DEVICES", "-1")];
        child_says("hip::posed::program", &hidden, &["NoDevice: SYCL_RS_DEVICE=hip: hip: HIP sees no GPU. Check"]);
    }
}

/// Our runtime, which poses as GPUs.
mod posed {
    use std::env;

    use sycl_rs::{ErrorKind, Result};
    use tempfile::TempDir;

    use super::*;

    const POSE: &str = "TEST_DRIVER_POSE";
    const BROKEN: (&str, &str) = ("TEST_HIP_BROKEN", "");
    const NO_LLVM: (&str, &str) = ("SYCL_RS_LLVM", "/nonexistent");
    const RIGHT: &str = "Posed gfx942 (hip) gives [1, 2]";

    /// Passes a buffer from the first rank's device to the second's.
    #[test]
    fn program() {
        let run = || -> Result<_> {
            let (queues, mut x) = ([Queue::for_rank(0)?, Queue::for_rank(1)?], Buffer::<usize>::zeroed(2));
            queues[0].parallel_for(2, lambda!(|item: Item| x[item.id()] = item.id()))?;
            queues[1].parallel_for(2, lambda!(|item: Item| x[item.id()] += 1))?;
            Ok(format!("{} gives {:?}", queues[1].device(), x.to_vec()?))
        };
        println!("{}", run().unwrap_or_else(|error| format!("{:?}: {error}", error.kind())));
        Device::left_out().iter().for_each(|left_out| println!("left out {left_out}"));
    }

    /// A kernel cache and a dump of its own.
    struct Machine(TempDir);

    impl Machine {
        fn new() -> Self {
            Self(tempfile::tempdir().unwrap())
        }

        #[track_caller]
        fn says(&self, variables: &[(&str, &str)], words: &[&str]) {
            let [cache, dump] = ["cache", "dump"].map(|name| self.0.path().join(name).display().to_string());
            let own = [HIP, ("SYCL_RS_CACHE", &cache), ("SYCL_RS_DUMP", &dump), ("TEST_HIP_DUMP", &dump)];
            child_says("hip::posed::program", &[&own, variables].concat(), words);
        }
    }

    #[test]
    fn a_device_that_fails_a_probe_is_left_out_from_then_on() {
        let (machine, why) =
            (Machine::new(), "Posed gfx942 (HIP 6.2.41134 for gfx942:sramecc+:xnack-) gets this wrong");
        machine.says(&[BROKEN], &["NoDevice", why, "sub-group shuffles"]);
        machine.says(&[], &["NoDevice", why]);
    }

    #[test]
    fn a_device_is_probed_once_and_then_needs_only_the_cache() {
        let machine = Machine::new();
        machine.says(&[NO_LLVM], &["could not be probed: SYCL_RS_LLVM names no usable LLVM"]);
        machine.says(&[], &[RIGHT]);
        machine.says(&[BROKEN, NO_LLVM], &[RIGHT]);
        // The second GPU is new, and LLVM would end the process for the third.
        let unknown = "left out hip: Posed gfx1999 is a gfx1999, which sycl-rs does not compile for";
        machine.says(&[(POSE, "gfx942,gfx1201,gfx1999")], &["Posed gfx1201 (hip) gives [1, 2]", unknown]);
    }

    #[kernel]
    fn tally(item: Item, #[variable] last: usize, sums: &[Atomic<f32>]) {
        sums[item.id().min(last)].fetch_add(1.0);
    }

    #[test]
    fn atomics_on_the_hosts_memory_are_right_in_a_graph_too() -> Result<()> {
        let queue = Queue::new()?;
        for mut sums in [queue.malloc_host(2)?, queue.malloc_shared(2)?] {
            let mut last = Variable::new(1);
            queue.parallel_for(3, tally(&last, &mut sums))?;
            let graph = queue
                .record(|queue| (0..4).try_for_each(|_| queue.parallel_for(3, tally(&last, &mut sums)).map(drop)))?;
            (0..3).try_for_each(|_| queue.replay(&graph).map(drop))?;
            assert_eq!(sums.to_vec()?, [13.0, 26.0]);
            last.set(2);
            queue.replay(&graph)?;
            assert_eq!(queue.wait().unwrap_err().panic().unwrap().item, [2]);
        }
        Ok(())
    }

    /// Our runtime ends the process if an executable is updated as often as this.
    #[test]
    fn a_graph_whose_variable_keeps_changing_takes_no_more_memory() -> Result<()> {
        let (queue, mut last, mut sums) = (Queue::new()?, Variable::new(0), Buffer::zeroed(1));
        let graph =
            queue.record(|queue| (0..50).try_for_each(|_| queue.parallel_for(1, tally(&last, &mut sums)).map(drop)))?;
        for round in 0..500 {
            last.set(round);
            queue.replay(&graph)?;
        }
        assert_eq!(sums.to_vec()?, [25_000.0]);
        Ok(())
    }

    #[test]
    fn variables_that_a_wavefront_has_no_room_for_are_refused() -> Result<()> {
        assert_eq!(env::var(POSE).unwrap(), "gfx942");
        let (queue, mut x) = (Queue::new()?, Buffer::from([1_usize]));
        let error = queue.single_task(lambda!(|| {
            let mut large = [0_u8; 200_000];
            large[x[0]] = 1;
            x[0] = large[x[0] * x[0]] as usize;
        }));
        let error = error.unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidLaunch && error.to_string().contains("the most is 122880"),
            "{error}"
        );
        Ok(())
    }
}
