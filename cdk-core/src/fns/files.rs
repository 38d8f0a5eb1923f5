//! Functions of files and paths.

use crate::expr::{Dynamic, Set};

functions! {
    /// The path from the root of the file system.
    abspath(path: String as path) -> String;
    /// The last part of the path.
    basename(path: String) -> String;
    /// The path without its last part.
    dirname(path: String) -> String;
    /// The path with a leading `~` replaced by the home folder.
    pathexpand(path: String) -> String;

    /// The text of a UTF-8 file.
    file(path: String as path) -> String;
    /// The bytes of a file, in Base64.
    filebase64(path: String as path) -> String;
    /// The SHA-256 hash of a file, in Base64.
    filebase64sha256(path: String as path) -> String;
    /// The SHA-512 hash of a file, in Base64.
    filebase64sha512(path: String as path) -> String;
    /// Whether there is a file at the path.
    fileexists(path: String as path) -> bool;
    /// The MD5 hash of a file, in hexadecimal.
    filemd5(path: String as path) -> String;
    /// The files that match a pattern such as `"**/*.html"`, relative to `folder`.
    fileset(folder: String as path, pattern: String) -> Set<String>;
    /// The SHA-1 hash of a file, in hexadecimal.
    filesha1(path: String as path) -> String;
    /// The SHA-256 hash of a file, in hexadecimal.
    filesha256(path: String as path) -> String;
    /// The SHA-512 hash of a file, in hexadecimal.
    filesha512(path: String as path) -> String;
    /// Fills in a file that is a template in Terraform's syntax.
    templatefile(path: String as path, variables: Dynamic) -> String;
}
