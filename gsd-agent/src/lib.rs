//! Launches and supervises coding agents for gsd.
