//! One training round: reads the new changes, retrains the invalidated nodes and commits the
//! result.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use hamcod_core::{CategoryId, Tree};
use hamcod_directory::{
    DataScope, Generation, drop_in_background, has_private_category, spawn_low_priority,
};
use hamcod_learn::{Embedder, Example, Model, Trainer};
use hamcod_store::{Job, Task, TrainingRun};
use tokio::task::{block_in_place, spawn_blocking};

use super::change_digest::ChangeDigest;
use super::examples::ExampleFilter;
use super::plan::TrainingPlan;
use super::{Trainers, Training, examples};

struct Round {
    previous: Arc<Generation>,
    /// The changes that `previous` has not seen, up to `head`.
    changes: ChangeDigest,
    head: u64,
    /// As of `head`.
    tree: Arc<Tree>,
    /// The latest training run of any server.
    stored_run: TrainingRun,
    embedder: Option<Arc<dyn Embedder>>,
    is_refit_requested: bool,
}

/// The result of training one model.
struct TrainedModel {
    plan: TrainingPlan,
    model: Arc<Model>,
    retrained: Vec<CategoryId>,
    /// Counted by a refit.
    private_example_count: Option<u64>,
}

struct RoundResult {
    next: Arc<Generation>,
    public: Option<TrainedModel>,
    /// `None` also if the complete model is the public one.
    complete: Option<TrainedModel>,
    /// False if the round only reproduces a generation that another server, or this one before a
    /// crash, has already recorded.
    is_new_generation: bool,
}

/// A model with no category gets no embedder. Otherwise visitors would see the generation of the
/// empty public model change when private pages select another embedding model.
pub(super) fn filter_embedder<'a>(
    embedder: Option<&'a Arc<dyn Embedder>>,
    scope: DataScope,
    tree: &Tree,
) -> Option<&'a Arc<dyn Embedder>> {
    embedder.filter(|_| scope.has_categories(tree))
}

impl Training {
    pub(super) async fn train(&self, is_refit_requested: bool) -> Result<()> {
        self.load().await?;
        let directory = &self.directory;
        let mut trainers = self.lock_trainers().await;
        let current = directory.state.model.load_full();
        let embedder = self.embeddings.get_embedder();
        let is_current = current.run.last_seen_change == directory.state.last_change()
            && [DataScope::Public, DataScope::Complete].into_iter().all(|scope| {
                let embedder = filter_embedder(embedder.as_ref(), scope, &directory.tree());
                !self.has_new_settings(current.get_model(scope), embedder)
            });
        drop(current);
        if is_current && !is_refit_requested && self.find_newer_artifact().await?.is_none() {
            return Ok(());
        }
        let _lease = directory.store().acquire_lease("training").await?;
        directory.replication.synchronize().await?;
        if self.download_model().await? {
            *trainers = Trainers::default();
        }

        let round = self.prepare_round(is_refit_requested).await?;
        // After an error or a cancellation, the trainers are resumed from the model in use.
        let mut updated = std::mem::take(&mut *trainers);
        let result = self.train_models(&round, &mut updated).await?;
        directory.state.model.store(result.next.clone());
        self.invalidate_listing_scores(&round, &result);
        // If the commit fails, restore the previous model so that the next round repeats this one.
        let roll_back = |_: &_| directory.state.model.store(round.previous.clone());
        self.commit_round(&round, &result).await.inspect_err(roll_back)?;
        *trainers = updated;
        drop_in_background((round, result));
        Ok(())
    }

    fn has_new_settings(&self, model: &Model, embedder: Option<&Arc<dyn Embedder>>) -> bool {
        let [old, new] = [model.embedder(), embedder].map(|embedder| Some(embedder?.name()));
        old != new
            || (model.node_count() > 0
                && *model.settings() != self.directory.settings().get_learner_settings())
    }

    async fn prepare_round(&self, is_refit_requested: bool) -> Result<Round> {
        let directory = &self.directory;
        let previous = directory.state.model.load_full();
        let (tree, head) = directory.state.get_versioned_tree();
        let embedder = self.embeddings.get_training_embedder().await?;
        let changes = ChangeDigest::from_cursor(
            directory.change_log.read_changes(previous.run.last_seen_change, head),
        )
        .await?;
        let stored_run = directory.store().get::<TrainingRun>(&()).await?.unwrap_or_default();
        Ok(Round { previous, changes, head, tree, stored_run, embedder, is_refit_requested })
    }

    async fn train_models(&self, round: &Round, trainers: &mut Trainers) -> Result<RoundResult> {
        let previous = &round.previous;
        let started = Instant::now();
        let delta = round.changes.private_example_delta;
        let mut private_example_count = previous.private_example_count.saturating_add_signed(delta);
        let has_private_category = if round.changes.last_training_change.is_some() {
            has_private_category(&round.tree)
        } else {
            !previous.is_shared()
        };
        if previous.is_shared() && (has_private_category || private_example_count > 0) {
            trainers.complete = trainers.public.as_ref().map(Trainer::fork);
        }

        let public = self.train_model(round, DataScope::Public, &mut trainers.public).await?;
        let public_model =
            public.as_ref().map_or(&previous.public_model, |trained| &trained.model).clone();
        if let Some(count) = public.as_ref().and_then(|trained| trained.private_example_count) {
            private_example_count = count;
        }
        let mut complete = None;
        let model = if has_private_category || private_example_count > 0 {
            complete = self.train_model(round, DataScope::Complete, &mut trainers.complete).await?;
            complete.as_ref().map_or(&previous.model, |trained| &trained.model).clone()
        } else {
            trainers.complete.take().into_iter().for_each(drop_in_background);
            public_model.clone()
        };

        let is_changed = public.is_some() || !Arc::ptr_eq(&model, &previous.model);
        let has_untrained_changes = round
            .changes
            .last_training_change
            .is_some_and(|number| number > round.stored_run.trained_at_change);
        let is_refit = public.iter().chain(&complete).any(|trained| trained.plan.is_refit);
        let is_new_generation = is_refit || is_changed && has_untrained_changes;
        let mut run = TrainingRun { last_seen_change: round.head, ..round.stored_run.clone() };
        if is_new_generation {
            run.generation += 1;
            run.trained_at_change = round.head;
            let last_trained = complete.as_ref().or(public.as_ref());
            run.retrained_nodes =
                last_trained.map(|trained| trained.retrained.clone()).unwrap_or_default();
            match &public {
                Some(public) => run.public_retrained_nodes.clone_from(&public.retrained),
                None => run.private_generation_count += 1,
            }
        }
        if is_changed {
            let node_count: usize =
                public.iter().chain(&complete).map(|trained| trained.retrained.len()).sum();
            let elapsed = started.elapsed();
            tracing::info!("model {}: {node_count} nodes trained in {elapsed:.0?}", run.generation);
        }
        let next = Arc::new(Generation { model, public_model, private_example_count, run });
        Ok(RoundResult { next, public, complete, is_new_generation })
    }

    /// `None` if the model of `scope` needs no training.
    async fn train_model(
        &self,
        round: &Round,
        scope: DataScope,
        trainer: &mut Option<Trainer>,
    ) -> Result<Option<TrainedModel>> {
        let previous = round.previous.get_model(scope);
        let filter = ExampleFilter { scope, tree: round.tree.clone(), as_of: round.head };
        let embedder = filter_embedder(round.embedder.as_ref(), scope, &round.tree);
        let is_refit_forced = round.is_refit_requested || self.has_new_settings(previous, embedder);
        let plan = block_in_place(|| {
            TrainingPlan::new(filter, previous, &round.changes, is_refit_forced)
        })?;
        let Some(plan) = plan else { return Ok(None) };
        let mut private_example_count = None;
        let (trained, retrained) = if plan.is_refit {
            drop_in_background(trainer.take());
            let (examples, count) = examples::load_examples(&self.directory, &plan.filter).await?;
            private_example_count = Some(count);
            self.fit_trainer(examples, round, &plan).await?
        } else {
            self.update_trainer(trainer.take(), round, &plan).await?
        };
        let model = trainer.insert(trained).model();
        Ok(Some(TrainedModel { plan, model, retrained, private_example_count }))
    }

    /// Returns a new trainer and all of its nodes.
    async fn fit_trainer(
        &self,
        examples: Vec<Example>,
        round: &Round,
        plan: &TrainingPlan,
    ) -> Result<(Trainer, Vec<CategoryId>)> {
        let tree = plan.tree.clone();
        let settings = self.directory.settings().get_learner_settings();
        let embedder =
            filter_embedder(round.embedder.as_ref(), plan.filter.scope, &round.tree).cloned();
        let parents =
            tree.subtree(CategoryId::ROOT).filter(|&id| !tree.children(id).is_empty()).collect();
        Ok((
            spawn_low_priority(move || {
                Trainer::fit_with_embedder(&tree, examples, &settings, embedder)
            })
            .await?,
            parents,
        ))
    }

    /// Applies the round's changes. Returns the trainer and the retrained nodes.
    async fn update_trainer(
        &self,
        trainer: Option<Trainer>,
        round: &Round,
        plan: &TrainingPlan,
    ) -> Result<(Trainer, Vec<CategoryId>)> {
        let mut trainer = self.get_or_resume_trainer(trainer, plan.filter.scope, || true).await?;
        let updates = examples::load_updates(&self.directory, &round.changes, &plan.filter).await?;
        let tree = plan.tree.clone();
        let update = move || {
            let retrained = trainer.update(&tree, updates);
            (trainer, retrained)
        };
        Ok(spawn_blocking(update).await?)
    }

    /// Only refits, imports and category edits invalidate scores. A single correction changes them
    /// too little.
    fn invalidate_listing_scores(&self, round: &Round, result: &RoundResult) {
        for trained in result.public.iter().chain(&result.complete) {
            let TrainingPlan { filter, tree, edited_categories, is_refit } = &trained.plan;
            if *is_refit {
                self.directory.listing_cache.invalidate_all_scores(filter.scope);
                continue;
            }
            let has_import = round.changes.get_examples(filter.scope).has_import;
            let nodes = if has_import { &trained.retrained[..] } else { &[] };
            let children = nodes.iter().flat_map(|&node| tree.children(node));
            self.directory
                .listing_cache
                .invalidate_scores(filter.scope, children.chain(edited_categories).copied());
        }
    }

    /// Stores the training run, the reclassification job and the `ModelArtifact` in one
    /// transaction.
    async fn commit_round(&self, round: &Round, result: &RoundResult) -> Result<()> {
        let RoundResult { next, public, complete, is_new_generation } = result;
        let as_of = round.previous.run.last_seen_change;
        let mut artifact = None;
        let task = if *is_new_generation {
            artifact = self
                .upload_model(public.iter().chain(complete).any(|trained| trained.plan.is_refit))
                .await?;
            let list_branches = |trained: &Option<TrainedModel>| {
                let branches = trained
                    .as_ref()
                    .map(|trained| trained.plan.list_branches_to_reclassify(&trained.retrained));
                branches.unwrap_or_default()
            };
            Some(Task::Reclassify {
                generation: next.run.generation,
                branches: list_branches(public),
                private_branches: list_branches(if next.is_shared() { public } else { complete }),
                as_of,
            })
        } else if !round.changes.has_page_changes {
            return Ok(());
        } else if !round.changes.has_unclassified_page_changes {
            None
        } else {
            // The generation is the job's key, so using the current one would overwrite its pending
            // job.
            Some(Task::Reclassify {
                generation: 0,
                branches: Vec::new(),
                private_branches: Vec::new(),
                as_of,
            })
        };
        let job = task.map(Job::new);
        let write = self.directory.writer.write(|transaction| {
            transaction.put(&next.run);
            artifact.iter().for_each(|artifact| transaction.put(artifact));
            job.iter().for_each(|job| transaction.put(job));
        });
        write.await?;
        self.directory.state.signals.reclassification.notify_one();
        Ok(())
    }
}
