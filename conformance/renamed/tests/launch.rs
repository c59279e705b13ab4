//! The library's kernels run.

#[test]
fn a_no_std_library_with_a_renamed_dependency() -> gpu::Result<()> {
    let mut x = gpu::Buffer::from([3, 4]);
    sycl_rs_renamed::triangulate(&gpu::Queue::new()?, &mut x)?;
    assert_eq!(x.to_vec()?, [7, 10]);
    Ok(())
}
