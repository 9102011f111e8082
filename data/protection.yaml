# The rules of `strata dataset`, with the keys of rules.yaml.
version: 1
rules:
  - id: storage.dataset.changed
    title: A sealed file has changed
    role: condition
    severity: fail
    meaning: Its content, or where a link points, is not what the manifest records.
    causes: An edit, a copy that was cut off, failing storage, or tampering.
    action: Restore it from a good copy. If the change was meant, seal the data again with --force.
  - id: storage.dataset.missing
    title: A sealed file is missing
    role: condition
    severity: fail
    meaning: The manifest lists it, and the folder does not hold it. A renamed file is both missing and added.
    causes: A purge of scratch space, a rename, or a file system that is not mounted.
    action: Restore it from a good copy.
  - id: storage.dataset.added
    title: A file was added to sealed data
    role: condition
    severity: fail
    meaning: The folder holds a file that the manifest does not list, and a data loader may read it.
    causes: A job's cache or output, a rename, or planted data.
    action: Remove it, or seal the data again with --force and perhaps --exclude.
  - id: storage.dataset.seal-broken
    title: The manifest cannot be trusted
    role: condition
    severity: fail
    meaning: It does not give its own digests, or it lacks the root or the signer that was asked for. No file was compared.
    causes: An edited or cut-off manifest, or data that somebody sealed anew.
    action: Get the manifest from whoever sealed the data, and verify with that.
  - id: storage.dataset.unreadable
    title: Part of a data set cannot be read
    role: condition
    severity: warn
    meaning: A file or folder could not be read, or a file changed during three reads. No seal is then written, and a verification that finds nothing else has no verdict.
    causes: Permissions, an I/O error, or a job that still writes.
    action: Mend that and run it again, or seal with --exclude.
  - id: storage.dataset.outward-link
    title: A link leads out of a data set
    role: condition
    severity: warn
    meaning: Links to folders are not followed, so the seal covers only where this one points.
    causes: A data set that is put together from several places.
    action: Seal that folder too.
