//! Child processes that leave nothing behind: the platform code of gsd.
