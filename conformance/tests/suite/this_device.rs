//! What a kernel can learn of its device and the host of a kernel, and code for one back end.

use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, this_device};
use sycl_rs_conformance::{each_device, each_width};

use crate::refused;

sycl_rs::inline_ptx! {
    unsafe fn widening(a: u32, b: u32) -> (u32, u32) = "mul.lo.u32 %0, %2, %3; mul.hi.u32 %1, %2, %3;";
    unsafe fn halve(x: f64) -> f64 = "mul.rn.f64 %0, %1, 0d3FE0000000000000;";
    unsafe fn store(to: &mut u16, x: u16) = "st.u16 [%0], %1;";
}

#[test]
fn a_kernel_sees_its_back_end_and_aspects() {
    each_device(|queue| {
        let (device, mut out) = (queue.device(), Buffer::zeroed(1));
        queue.single_task(lambda!(|| {
            let backends =
                [Backend::Cuda, Backend::Hip, Backend::OpenCl, Backend::LevelZero, Backend::Cpu].map(this_device::is);
            out[0] = (backends, [Aspect::Gpu, Aspect::Cpu, Aspect::Fp64].map(this_device::has));
        }))?;
        let backends = [Backend::Cuda, Backend::Hip, Backend::OpenCl, Backend::LevelZero, Backend::Cpu]
            .map(|backend| backend == device.backend());
        assert_eq!(out.to_vec()?, [(backends, [Aspect::Gpu, Aspect::Cpu, Aspect::Fp64].map(|it| device.has(it)))]);
        Ok(())
    });
}

#[test]
fn inline_ptx_behind_a_branch_is_portable() {
    #[kernel]
    fn either(a: u32, b: u32, out: &mut [((u32, u32), f64, u16)]) {
        let (product, half, stored) = &mut out[0];
        if this_device::is(Backend::Cuda) {
            // SAFETY: two compute, and the third stores through a reference.
            unsafe {
                (*product, *half) = (widening(a, b), halve(a as f64));
                store(stored, b as u16);
            }
        } else {
            let wide = a as u64 * b as u64;
            (*product, *half, *stored) = ((wide as u32, (wide >> 32) as u32), a as f64 / 2.0, b as u16);
        }
    }

    each_device(|queue| {
        let mut out = Buffer::zeroed(1);
        queue.single_task(either(u32::MAX, 7, &mut out))?;
        assert_eq!(out.to_vec()?, [((u32::MAX - 6, 6), 2_147_483_647.5, 7)]);
        Ok(())
    });
}

#[test]
fn inline_ptx_is_refused_by_other_back_ends() {
    each_device(|queue| {
        let mut x = Buffer::from([3_u16]);
        // SAFETY: it stores through a reference.
        let launch = queue.single_task(lambda!(|| unsafe { store(&mut x[0], 4) }));
        if queue.device().backend() == Backend::Cuda {
            launch?;
            assert_eq!(x.to_vec()?, [4]);
        } else {
            refused(launch, ErrorKind::Unsupported, &["PTX", "this_device.rs"]);
        }
        Ok(())
    });
}

#[test]
fn a_kernel_runs_with_the_sizes_that_it_is_said_to() {
    #[kernel]
    fn sizes(item: NdItem, out: &mut [(u32, u32)]) {
        if item.group().is_leader() {
            out[0] = (item.sub_group().max_size(), item.sub_group().group_count());
        }
    }

    #[kernel(work_group_size = 48)]
    fn fixed(_: NdItem) {}

    each_width(|queue, width| {
        let mut out = Buffer::zeroed(1);
        let info = queue.kernel_info(&sizes(&mut out))?;
        let size = info.max_work_group_size;
        assert_eq!((info.sub_group_size as usize, size), (width, queue.device().max_work_group_size()));
        queue.parallel_for(NdRange::new(size, size), sizes(&mut out))?;
        assert_eq!(out.to_vec()?, [(info.sub_group_size, info.sub_group_count(size) as u32)]);
        assert_eq!(queue.kernel_info(&fixed())?.max_work_group_size, 48);
        Ok(())
    });
}
