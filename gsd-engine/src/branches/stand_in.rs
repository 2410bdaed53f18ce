//! git lets one worktree have a branch. While another has the trunk, gsd works on a branch that stands in
//! for it, and keeps the two level by fast-forwards.

use gsd_core::{Finding, MilestoneId, Remedy};
use gsd_git::Oid;
use serde::{Deserialize, Serialize};

use super::{Branches, choice, milestone_branch};
use crate::Result;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StandIn {
    branch: String,
    trunk: String,
    /// The commit that the person was last told the trunk could not be moved to.
    reported: Option<Oid>,
}

impl Branches<'_> {
    /// The trunk that a branch stands in for, or else the branch itself.
    pub(super) fn trunk_behind(&self, branch: &str) -> String {
        match &self.journal.work().stand_in {
            Some(stand_in) if stand_in.branch == branch => stand_in.trunk.clone(),
            _ => branch.to_owned(),
        }
    }

    /// The trunk, or its stand-in, which is made if another worktree has the trunk checked out.
    pub(super) fn usable_trunk(&mut self, id: &MilestoneId, trunk: &str) -> Result<String> {
        // A milestone's own branch is held only by another run of it.
        if trunk == milestone_branch(id) {
            return Ok(trunk.to_owned());
        }
        let repo = self.journal.repo()?;
        let holder = repo.checked_out_elsewhere(trunk)?;
        let known = self.journal.work().stand_in.clone();
        if let Some(known) = known.filter(|known| known.trunk == trunk)
            && let Some(ours) = repo.branch_tip(&known.branch)?
            && let Some(theirs) = repo.branch_tip(trunk)?
        {
            let is_current = repo.head()?.branch.as_ref() == Some(&known.branch);
            if !repo.is_ancestor(&ours, &theirs)? {
                return Ok(known.branch);
            }
            if holder.is_none() && !is_current {
                self.journal.update(|work| work.stand_in = None)?;
                return Ok(trunk.to_owned());
            }
            // Files must not change under an agent.
            if ours != theirs && (!is_current || self.journal.work().launches.is_empty()) {
                repo.fast_forward(&known.branch, &theirs)?;
                self.journal.mark_plans_changed();
            }
            return Ok(known.branch);
        }
        let Some(holder) = holder else {
            return Ok(trunk.to_owned());
        };
        let branch = choice::unused_name(&milestone_branch(id), &repo.branches()?);
        repo.create_branch(&branch, &self.journal.history()?.tip(trunk)?)?;
        self.journal.workspace.note(format!(
            "{trunk} is checked out in {}, so gsd works on {branch} and fast-forwards {trunk} there.",
            holder.display()
        ));
        let stand_in = StandIn {
            branch: branch.clone(),
            trunk: trunk.to_owned(),
            reported: None,
        };
        self.journal.update(|work| work.stand_in = Some(stand_in))?;
        Ok(branch)
    }

    /// Brings what has landed on the stand-in to the trunk, or says how to.
    pub(crate) fn fast_forward_trunk(&mut self) -> Result<()> {
        let Some(mut stand_in) = self.journal.work().stand_in.clone() else {
            return Ok(());
        };
        let repo = self.journal.repo()?;
        let StandIn { branch, trunk, .. } = &stand_in;
        let Some((ours, theirs)) = repo.branch_tip(branch)?.zip(repo.branch_tip(trunk)?) else {
            return Ok(());
        };
        if repo.is_ancestor(&ours, &theirs)? {
            return Ok(());
        }
        let Err(error) = repo.fast_forward(trunk, &ours) else {
            return Ok(());
        };
        if stand_in.reported.as_ref() == Some(&ours) {
            return Ok(());
        }
        let message = format!("{trunk} could not be fast-forwarded to {branch}: {error}");
        let merge = Remedy::Merge(branch.clone());
        let remedy = format!("Where {trunk} is checked out, run `{merge}`.");
        (self.journal.workspace)
            .warn(Finding::warning("not-on-trunk", "", message).with_remedy(remedy));
        stand_in.reported = Some(ours);
        self.journal.update(|work| work.stand_in = Some(stand_in))
    }
}
