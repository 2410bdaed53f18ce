//! Finds stubs, missing exports and unwired imports from syntax trees, and runs checks.
