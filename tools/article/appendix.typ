#import "layout.typ": *

#counter(heading).update(0)
#set heading(numbering: "A", supplement: [Appendix])

= Settings <settings>

@chosen lists the settings that the original's text leaves out, and the places where we depart from the authors' code.

#ruled(([Setting], [Value], [Source]), (
  ([Penalty], [$sigma = 2$ for every method, intercept included], [Their code]),
  ([Weights], [The last class's weights are zero. In the simulations we leave them free], [Their code, and ours]),
  ([Classes and ties], [Classes are ordered by first appearance, and a tied vote goes to the earliest], [Their code]),
  ([Training rows], [One for each answer. That the baselines do the same is our inference, from MVsoft's exact match], [Their code]),
  ([EM], [Ten rounds, with the M-step first. $gamma$ starts at the annotator's agreement with the vote], [Their code]),
  ([Label flips], [The five annotators flip 10%, 30%, 50%, 60% and 70% of labels, always to another class], [Their code]),
  ([Model noise], [The noise's standard deviations are 0.2, 0.5, 1, 2 and 3], [Their code]),
  ([Scaling], [The UCI features are standardised, and the music features are not], [Their code]),
  ([Folds], [Ten, as in the original. We stratify them. Their code reads one fixed split], [Ours]),
  ([p(label)], [0.1, 0.2, 0.3, 0.5, 0.7 and 1], [Ours]),
  ([Optimiser], [L-BFGS as in the original, run to convergence. Their code runs full BFGS for at most 500 steps, from random weights], [Ours]),
  ([Raykar's model], [It starts from the vote's shares. A row with no counts is made flat. The simulations use no prior], [Ours]),
  ([Text], [The long stop list of Ranks NL, without "no", "not" and "make", and with "will". Porter's stemmer, raw counts and no scaling], [Our search]),
  ([Test sentences], [Those without answers, less 229 with non-ASCII bytes and six that a public copy lacks. That gives the original's 5,428], [Ours]),
), words: 3, columns: (auto, 1fr, auto), placement: top)[Settings, and where they come from. "Their code" means notes on an unverified copy of it.] <chosen>

= Slips in the original

None of these changes its idea. Equation and section numbers here are the original's.

- Equation 16 is given as the M-step for $pi$, but it does not maximise equation 12. The mean of $gamma$ does.
- Equation 17, the gradient, sums over the classes and is therefore zero. For class $k$ it should be $sum_(i, r) gamma_i^r (t_(i k)^r - p(k | x_i, w)) x_i$, where $t_(i k)^r$ is 1 if the answer is $k$.
- Section 4.1 calls $pi$ the annotator's accuracy. But a guesser has $pi = 0$, and is right one time in $K$.
- Section 5.1 says that very unbalanced data sets were avoided. Three quarters of Annealing's items are in one class.
- Section 5.1 takes train accuracy to show how well the true labels are recovered. On sentiment the plain vote recovers #n.cell.sentiment.MVhard.consensus_acc% of them, more than any classifier.
- Section 5.2 gives the audio's texture window as one second. The authors' feature file records 0.23 seconds.

= The rule for verdicts <rule>

Where the original says "most" or "usually", a claim holds if over half of its comparisons support it. Where it says "can", one data set is enough, if all its comparisons support the claim. Where it says "similar" or "roughly the same", we allow a loss of one point.
The comparisons share data and are not corrected for their number, so the counts describe the evidence and are no test.

As first set, the rule asked for three quarters of every claim, on test accuracy alone. After seeing results we also counted train accuracy, as the original does, and allowed for "most" and "can". Both changes favour the original.
The verdict "unproven", the test of claim 3 as a trend, and claim 10 also came later. @rules shows which verdicts depend on one such choice. With test accuracy alone and three quarters throughout, claim 1 also holds only partly.

#ruled(([Claim], [Our verdict], [MA-LR as printed], [Test accuracy alone], [Always three quarters]), n.rules, words: 5, columns: (1fr, auto, auto, auto, auto), placement: none)[The verdicts that change under another rule.] <rules>

= Other readings of the original <readings>

We ran @table3 under every combination of five choices. They are the text recipe (#n.counting.at(0) that use counts, and one with tf-idf weights), standardising or not, a fixed or tuned $sigma$, the rule for ties, and one training row for each answer or for each item. We added the last choice after a trial showed that it matters.
That makes #n.readings.at(0) _readings_ on sentiment and #n.readings.at(1) on music. @curve shows them as a specification curve (Simonsohn et al. 2020). The readings share their test items, so they show which choices matter, and are no further proof.

On sentiment, MA-LR is ahead of all four rivals in #n.first_of_all readings. Hiding the test sentences from the LSA, and changing nothing else, cuts its lead over Raykar's model with a prior to #n.hidden points.

#picture("readings")[MA-LR's lead in test accuracy under each reading. In the curves, each dot is one reading, sorted by the lead, blue if it is positive, and the ring marks the one in @table3. Below each curve, one choice is changed and
  the rest are held. There the dot is the mean shift in the lead, and the line runs from the lowest shift to the highest. SVD is the decomposition behind LSA.
  "One row an item" counts each item once in training.] <curve>

= The ten crowds <ten>

@crowds describes the crowds. For texts, the features are 100 LSA components of weighted word counts (tf-idf). We use only items that have both answers and gold, and no separate test set. The features and the penalty differ from @table3 too, so its values are not comparable.
We left out five more crowds. On two the features teach a classifier next to nothing, and three were impractical to download or hold personal data.

#ruled(([Crowd], [Task], [Classes], [Collected by], [MVsoft], [Raykar \ (w/prior)], [MA-LR], [Gold]), (
  ("Amazon books", [Is this a review of a book?], [2], [Krivosheev et al., 2018]),
  ("Income", [Is this person's income high?], [2], [Zhang et al., 2015]),
  ("LabelMe", [Which kind of scene?], [8], [Rodrigues and Pereira, 2018]),
  ("Leaves", [Which genus of leaf?], [6], [Zhang et al., 2015]),
  ("Media bias", [Is this sentence biased?], [2], [Spinde et al., 2021]),
  ("Movie reviews", [How high is the rating?], [3], [Rodrigues et al., 2017]),
  ("Music", [Which genre?], [10], [The original]),
  ("Recidivism", [Will this person reoffend?], [2], [Lin et al., 2020]),
  ("Sentiment", [Is this sentence positive?], [2], [The original]),
  ("Weather", [How does this tweet feel?], [5], [Venanzi et al., 2015]),
).map(((name, ..about)) => (name, ..about, ..n.crowd.at(name))), words: 4, columns: (auto, auto, auto, auto, auto, 1fr, auto, auto), placement: none)[
  The ten crowds, with cross-validated accuracies in percent. Crowd workers gave all the answers. The credits are second-hand, from notes that accompany the data, and are not among our references.
  We cut the numerical answers on movie reviews and recidivism into classes.] <crowds>

= The omitted panels <omitted>

The original shows each simulator on three of its six data sets. @more shows the test accuracies on the other three.

#picture("omitted", placement: none)[Test accuracy in the six panels that the original omits. Bands are 95% intervals over 30 repeats.] <more>
