//! Private files on Windows, which has an access control list where Unix has a mode.

use std::ffi::{CStr, c_void};
use std::fs::{self, File};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{ERROR_SUCCESS, GENERIC_ALL, GENERIC_READ, GENERIC_WRITE, HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidA, ConvertStringSecurityDescriptorToSecurityDescriptorA, GetSecurityInfo, SDDL_REVISION_1,
    SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACE_HEADER, ACL, DACL_SECURITY_INFORMATION, GetAce, GetTokenInformation, INHERIT_ONLY_ACE,
    OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_INFORMATION_CLASS, TokenOwner, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, DELETE, FILE_APPEND_DATA, FILE_DELETE_CHILD, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_WRITE_ATTRIBUTES, FILE_WRITE_DATA, READ_CONTROL, WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::SystemServices::{ACCESS_ALLOWED_ACE_TYPE, ACCESS_DENIED_ACE_TYPE};
use windows_sys::core::BOOL;

use crate::os::Access;

pub(crate) const MAKE_PRIVATE: &str = "Use `takeown` or `icacls`";

/// The security identifiers of the system, of its administrators, and of whoever owns the file in question.
const TRUSTED: [&str; 3] = ["S-1-5-18", "S-1-5-32-544", "S-1-3-4"];

/// The rights to change a file or what is in a folder, and to grant those.
const CHANGE: u32 = FILE_WRITE_DATA
    | FILE_APPEND_DATA
    | FILE_DELETE_CHILD
    | DELETE
    | WRITE_DAC
    | WRITE_OWNER
    | GENERIC_WRITE
    | GENERIC_ALL;

/// Memory that a call has allocated for its answer, or null.
struct Answer(*mut c_void);

impl Drop for Answer {
    fn drop(&mut self) {
        // SAFETY: that is how the calls want their answers freed.
        unsafe { LocalFree(self.0) };
    }
}

fn checked(has_succeeded: BOOL) -> io::Result<()> {
    if has_succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// `sid` points to a security identifier.
unsafe fn text_of(sid: PSID) -> io::Result<String> {
    let mut text = Answer(null_mut());
    // SAFETY: the call gives a string that ends with a zero.
    unsafe {
        checked(ConvertSidToStringSidA(sid, (&raw mut text.0).cast()))?;
        Ok(CStr::from_ptr(text.0.cast()).to_string_lossy().into())
    }
}

/// The security identifier of the process's user, or of the owner that its new files get.
fn identity(class: TOKEN_INFORMATION_CLASS) -> io::Result<String> {
    /// What the headers' inline function `GetCurrentProcessToken` returns.
    const OWN_TOKEN: HANDLE = ptr::without_provenance_mut(-4_isize as usize);
    let mut record: [PSID; 16] = [null_mut(); 16];
    let size = size_of_val(&record) as u32;
    // SAFETY: the call writes at most `size` bytes. Both records start with a pointer to the identifier behind them.
    unsafe {
        checked(GetTokenInformation(OWN_TOKEN, class, record.as_mut_ptr().cast(), size, &mut 0))?;
        text_of(record[0])
    }
}

/// Those whom a list allows to change its file. There is no answer if that may be anyone.
///
/// # Safety
/// `list` is null, or points to a whole list.
unsafe fn writers(list: *const ACL) -> Option<Vec<String>> {
    let mut writers = Vec::new();
    // SAFETY: the list has that many entries, and the header of each gives its type.
    unsafe {
        for index in 0..list.as_ref()?.AceCount {
            let mut entry = null_mut();
            checked(GetAce(list, index.into(), &raw mut entry)).ok()?;
            let (header, grant) = (entry.cast::<ACE_HEADER>().read(), entry.cast::<ACCESS_ALLOWED_ACE>());
            match header.AceType.into() {
                _ if u32::from(header.AceFlags) & INHERIT_ONLY_ACE != 0 => {}
                ACCESS_DENIED_ACE_TYPE => {}
                ACCESS_ALLOWED_ACE_TYPE if (*grant).Mask & CHANGE == 0 => {}
                ACCESS_ALLOWED_ACE_TYPE => writers.push(text_of((&raw mut (*grant).SidStart).cast()).ok()?),
                _ => return None,
            }
        }
    }
    Some(writers)
}

impl Access {
    pub(crate) fn of_path(path: &Path) -> io::Result<Self> {
        Self::of_file(&File::options().access_mode(READ_CONTROL).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?)
    }

    pub(crate) fn of_file(file: &File) -> io::Result<Self> {
        let (mut owner, mut list, mut descriptor) = (null_mut(), null_mut(), Answer(null_mut()));
        let (file, parts) = (file.as_raw_handle(), OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION);
        // SAFETY: the handle is open. The owner and the list point into the descriptor, which outlives their use.
        let (owner, writers) = unsafe {
            let (owner_at, list_at, whole) = (&raw mut owner, &raw mut list, &raw mut descriptor.0);
            match GetSecurityInfo(file, SE_FILE_OBJECT, parts, owner_at, null_mut(), list_at, null_mut(), whole) {
                // Some file systems have no owners.
                ERROR_SUCCESS if owner.is_null() => return Ok(Self { is_own: false, is_private: false }),
                ERROR_SUCCESS => (text_of(owner)?, writers(list)),
                code => return Err(io::Error::from_raw_os_error(code.cast_signed())),
            }
        };
        // What an elevated process creates belongs to the administrators.
        let own = [identity(TokenUser)?, identity(TokenOwner)?];
        let is_trusted = |sid: &String| own.contains(sid) || TRUSTED.contains(&sid.as_str());
        let is_private = is_trusted(&owner) && writers.is_some_and(|writers| writers.iter().all(is_trusted));
        Ok(Self { is_own: own.contains(&owner), is_private })
    }
}

pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // The list takes nothing from the parent's, and gives the user and the system all rights, to the files inside too.
    let list = format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)\0", identity(TokenUser)?);
    let (name, mut descriptor) = (Vec::from_iter(path.as_os_str().encode_wide().chain([0])), Answer(null_mut()));
    // SAFETY: both strings end with zeros, and the descriptor outlives its use.
    let created = unsafe {
        let parse = ConvertStringSecurityDescriptorToSecurityDescriptorA;
        checked(parse(list.as_ptr(), SDDL_REVISION_1, &raw mut descriptor.0, null_mut()))?;
        let size = size_of::<SECURITY_ATTRIBUTES>() as u32;
        let security = SECURITY_ATTRIBUTES { nLength: size, lpSecurityDescriptor: descriptor.0, bInheritHandle: 0 };
        checked(CreateDirectoryW(name.as_ptr(), &raw const security))
    };
    created.or_else(|why| if path.is_dir() { Ok(()) } else { Err(why) })
}

/// The file inherits its folder's list.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

pub(crate) fn open_directly(path: &Path) -> io::Result<File> {
    let open = |rights| File::options().access_mode(rights).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT).open(path);
    open(GENERIC_READ | FILE_WRITE_ATTRIBUTES).or_else(|_| open(GENERIC_READ))
}
