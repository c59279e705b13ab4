; AMDGPU's intrinsics, after LLVM's guide to the target. `jit.rs` puts in the addresses of the functions in `wavefront.rs`.

define i32 @amdgcn.workgroup.id.x() {
  %id = call i32 ID(i32 0)
  ret i32 %id
}

define i32 @amdgcn.workgroup.id.y() {
  %id = call i32 ID(i32 1)
  ret i32 %id
}

define i32 @amdgcn.workgroup.id.z() {
  %id = call i32 ID(i32 2)
  ret i32 %id
}

define i32 @amdgcn.workitem.id.y() {
  %id = call i32 ID(i32 4)
  ret i32 %id
}

; The return address tells one call of a cross-lane operation from another.

define void @amdgcn.s.barrier() {
  %site = call ptr @llvm.returnaddress(i32 0)
  call i64 MEET(ptr %site, i32 0, i32 0, i64 0)
  ret void
}

define void @amdgcn.wave.barrier() {
  %site = call ptr @llvm.returnaddress(i32 0)
  call i64 MEET(ptr %site, i32 1, i32 0, i64 0)
  ret void
}

define i64 @amdgcn.ballot.i64(i1 %predicate) {
  %site = call ptr @llvm.returnaddress(i32 0)
  %vote = zext i1 %predicate to i64
  %lanes = call i64 MEET(ptr %site, i32 1, i32 0, i64 %vote)
  ret i64 %lanes
}

define i32 @amdgcn.ballot.i32(i1 %predicate) {
  %site = call ptr @llvm.returnaddress(i32 0)
  %vote = zext i1 %predicate to i64
  %lanes = call i32 MEET(ptr %site, i32 1, i32 0, i64 %vote)
  ret i32 %lanes
}

define i32 @amdgcn.ds.bpermute(i32 %address, i32 %x) {
  %site = call ptr @llvm.returnaddress(i32 0)
  %lane = lshr i32 %address, 2
  %word = zext i32 %x to i64
  %moved = call i32 MEET(ptr %site, i32 2, i32 %lane, i64 %word)
  ret i32 %moved
}

define float @amdgcn.rcp.f32(float %x) {
  %y = fdiv float 1.0, %x
  ret float %y
}

define float @amdgcn.sqrt.f32(float %x) {
  %y = call float @sqrtf(float %x)
  ret float %y
}

define float @amdgcn.rsq.f32(float %x) {
  %root = call float @sqrtf(float %x)
  %y = fdiv float 1.0, %root
  ret float %y
}

define float @amdgcn.exp2.f32(float %x) {
  %y = call float @exp2f(float %x)
  ret float %y
}

define float @amdgcn.log.f32(float %x) {
  %y = call float @log2f(float %x)
  ret float %y
}

; These two take whole turns.

define float @amdgcn.sin.f32(float %turns) {
  %x = fmul float %turns, 0x401921FB60000000
  %y = call float @sinf(float %x)
  ret float %y
}

define float @amdgcn.cos.f32(float %turns) {
  %x = fmul float %turns, 0x401921FB60000000
  %y = call float @cosf(float %x)
  ret float %y
}

declare ptr @llvm.returnaddress(i32)
declare float @sqrtf(float)
declare float @exp2f(float)
declare float @log2f(float)
declare float @sinf(float)
declare float @cosf(float)
