// The article's text. Every result in it is a field of `n`: none is typed here.
#import "layout.typ": *

#let coded = "MA-LR (authors' code)"
#let prior = "Raykar (w/prior)"
#let music = n.cell.music
#let sentiment = n.cell.sentiment

#show: article.with(
  title: "[Re] Learning from multiple annotators: distinguishing good from random labelers",
  abstract: [
    Labels from a crowd are cheap, but some of its members answer carelessly. Rodrigues, Pereira and Ribeiro (2013) learn a classifier
    from such labels with MA-LR, a model in which each answer is either reliable or a random guess. They report that it beats both a
    majority vote and the richer model of Raykar and colleagues. We rebuilt their experiments, following notes on a copy of the first author's code where it differs from the paper.
    Their accuracies on two real crowds replicate to within #n.gap percentage points, with one exception. One version of Raykar's model falls to chance in the original,
    and works here. On the music crowd that collapse was very probably a division of zero by zero, and not overfitting. The original's ranking is
    not established. On unseen items, and allowing for our many tests, MA-LR's only significant lead is over a plain majority vote, on one crowd. We therefore added eight more real
    crowds. Over all ten, we found no average difference between MA-LR and its rivals, though a gap of two or three points remains possible.
    In simulations, MA-LR usually beats the vote when bad annotators guess, and usually loses to Raykar's model when they share a bias.
  ],
)

= Introduction

Suppose that several people label each item of a training set, and that some of them click at random. A majority vote counts them all
alike. A better method would find out whom to trust, without seeing any true label, and learn its classifier from those people.

The usual way treats each item's true label as unknown, and learns a table of errors for each annotator. Rodrigues, Pereira and
Ribeiro (2013), whose paper we call _the original_, object that most crowd workers give too few answers to fill such a table. Their
model, multiple-annotator logistic regression (MA-LR), learns one number for each annotator. They test it on simulated annotators and on
two crowds from Amazon Mechanical Turk, and conclude that it does as well as the usual model or better, because it overfits less.

We ask three questions. Do the original's numbers replicate (@results)? Do they support its claims (@claims)? And on which crowds does
MA-LR win (@wins)? Our Tables 1 to 3 and Figures 3 to 5 correspond to the original's tables and figures of the same number.

= The model and its relatives

== MA-LR

Item $i$ has the features $x_i$ and belongs to one of $K$ classes. Annotator $r$ gives it the label $y_i^r$, which we call an _answer_.
No method sees the true labels, which we call _gold_. The classifier is a logistic regression with the weights $w$:

$ p(k | x_i, w) = exp(w_k^top x_i) / (sum_j exp(w_j^top x_i)). $ <logistic>

MA-LR supposes that a hidden coin $z_i^r$ is tossed before each answer (@models). With probability $pi_r$, the annotator answers as the
classifier would. Otherwise they pick a class at random. The likelihood is a product over the answers that were given:

$ L(pi, w) = product_(i, r) (pi_r thin p(y_i^r | x_i, w) + (1 - pi_r) / K). $ <likelihood>

It is fitted by expectation-maximisation (EM), starting from the majority vote. The E-step finds the probability that each answer was reliable:

$ gamma_i^r = (pi_r thin p(y_i^r | x_i, w)) / (pi_r thin p(y_i^r | x_i, w) + (1 - pi_r) slash K). $ <estep>

The M-step fits the classifier again, with each answer weighted by its $gamma$:

$ w = limits(op("arg max"))_w thick sum_(i, r) gamma_i^r ln p(y_i^r | x_i, w) - norm(w)^2 / (2 sigma^2). $ <mstep>

The last term is a penalty on the weights, which is stronger when $sigma$ is smaller. It is in the first author's code, and not in the original's text.

The M-step also updates $pi_r$, and here the text and the code differ. Let $a_i^r$ be 1 if the answer matches the classifier's most
probable class, and 0 otherwise. Let $c_i$ be the probability of that class, and $N_r$ the annotator's number of answers. Then

$ pi_r^"printed" = 1 / N_r sum_i a_i^r, wide pi_r^"coded" = ((sum_i c_i a_i^r) / (sum_i c_i))^2. $ <update>

The square pushes a guesser's $pi$ toward zero. Neither rule is exact EM, which would take the mean of the annotator's $gamma$.
The coded rule very probably made the original's numbers (@real), so "MA-LR" means that version here. We call the other "MA-LR (as printed)".

#picture("models")[The two models, after the original's Figures 1 and 2. Grey circles are observed, white ones are hidden, and dots are parameters.
  Raykar's model hides each item's true label, $y_i$. MA-LR hides whether each answer is reliable, $z_i^r$.] <models>

== Its rivals

The original has four baselines. _MVhard_ trains the classifier on each item's majority label, and _MVsoft_ on the shares of its votes.
_Raykar_ is the model of Raykar et al. (2010). It gives each annotator a _confusion matrix_ $C_r$, in which $C_r (k, j)$ is the
probability of answering $j$ when the truth is $k$:

$ L(C, w) = product_i sum_k p(k | x_i, w) product_r C_r (k, y_i^r). $ <raykar>

Its M-step counts how often each annotator gave each answer to each class, and divides each row of counts by its total.
_Raykar (w/prior)_ first adds one to every count. That is how we interpret the original's prior on the matrices, which as stated is flat and would change nothing.
We call the version without it _plain Raykar_, and the two voting methods _the votes_.

== Related work

Dawid and Skene (1979) introduced the confusion matrix for each annotator, and fitted it by EM. Their model is @raykar without features, so
it labels the training items and no others. Raykar et al. added the classifier. Yan et al. (2010) let an annotator's reliability depend on the item.

MACE (Hovy et al. 2013) appeared in the same year as MA-LR, and also tosses a coin before each answer. It differs in three ways. It uses no
features. Its reliable answers copy a hidden true label. And each annotator guesses from a distribution of their own, so it can describe
someone who always clicks the first option.

The hidden true label matters. In @raykar and in MACE, it ties an item's answers together, so annotators gain trust by agreeing with each
other. In @likelihood the answers are independent given the features. After the starting vote, annotators gain trust only by agreeing with the classifier.
So MA-LR trusts whoever is predictable, even if they are predictably wrong.

The original's authors later carried hidden reliability over to sequences (Rodrigues et al. 2014). For neural networks they proposed a
layer that learns each annotator's biases, and can hold a full matrix for each (Rodrigues and Pereira 2018).

= Methods

== Sources and settings

We worked from the text of the accepted manuscript, without the images of its figures, and wrote all our code anew in Python. The original
leaves out many settings, such as the penalty and the simulated error rates. We took those from notes on a public copy of the first author's
2012 package, and searched over none of them. We could not confirm where that copy came from, and we did not find the code of the
baselines. @settings lists the settings and their sources.

== Data

The simulations use six data sets from the UCI repository (@uci). Five simulated annotators label each of them, in one of two ways. Under
_label flips_, an annotator gives a wrong class at random, at a rate of their own. Under _model noise_, an annotator is a classifier with
disturbed weights, and so errs consistently. Each annotator answers each item with the probability _p(label)_. Every experiment is a
ten-fold cross-validation, repeated 30 times.

The two real crowds are the original's, taken from public copies of its answers (@workers). In _sentiment_, workers judged whether sentences from
film reviews (Pang and Lee 2005) are positive. There are 4,999 training sentences (the original says 5,000) and 5,428 test sentences. In _music_, they sorted clips (Tzanetakis and Cook
2002) into ten genres. There are 700 training and 300 test clips.

#ruled(([], over(2)[Items], over(2)[Features], over(2)[Classes], [Data set], ..pairs(3)), n.uci)[The UCI data sets. Where we differ, the original
  follows UCI's description, and we count what is in the file.] <uci>

#ruled(([], over(2)[Sentiment], over(2)[Music], [Statistic], ..pairs(2)), n.workers)[The workers of the two real crowds. Accuracies are in percent.
  All values match, except that the original counts one more answer in each crowd.] <workers>

== Features

For music we have the authors' own 124 features, which they made with the Marsyas toolkit. We also rebuilt them with the librosa library,
so that the work can be repeated from the audio. On a sample of 100 clips, the median rank correlation between ours and theirs is #n.audio_median (@audio).

#picture("audio")[Our audio features against the authors', on the 100 clips that also guided how we resample the audio. Each of 31 measurements is
  summarised in four ways over a clip. The MFCCs describe timbre, and chroma the strength of each note. Of the 124 features, #n.audio_close reach a rank correlation of 0.8 (dotted).] <audio>

For sentiment, the original drops common words, counts the stems of the rest, and reduces the counts to 1,200 components by latent semantic
analysis (LSA). It gives no details, and its features can no longer be downloaded. But a third party printed ten of their rows. We tried #n.recipes
_recipes_, that is, combinations of stop list, stemmer and so on. We kept the one nearest to the first ten components of those rows, and to the original's number of stems.
Accuracy played no part in the choice.

Our recipe's components differ from those printed ones by #n.recipe_gap (root mean square), on values that reach about 1. When we repeat the search with each row left out, the gap on that row is #n.recipe_gap_left_out. Our recipe
has #n.stems stems and the original's 8,919, so it is close but not the same. It fits the LSA to the test sentences too, without their labels, as the authors probably did.

== Scores and tests <tests>

_Train accuracy_ and _test accuracy_ compare the classifier's predictions with gold. A _lead_ is a difference in accuracy, in percentage points.
All intervals are 95% intervals, and a lead is _significant_ if its interval excludes zero.

Every comparison is paired. In the simulations we use a $t$ interval over the 30 repeats. On a fixed set of items we use McNemar's (1947) exact test, with the interval of Agresti and Min (2005).
We also cross-validate on each real crowd's training items, with three repeats of ten folds. Those intervals are widened because the folds overlap (Nadeau and Bengio 2003).

= Do the numbers replicate? <results>

== Simulated annotators

@flips and @noise are our versions of the original's figures. We can compare them only with what its text says, which @claims does.
Under label flips, MA-LR's test accuracy is above Raykar's in #n.ahead.at("shown, label flips") conditions (a data set and a p(label)). Under model noise it is above in #n.ahead.at("shown, model noise"). The panels that the original omits are kinder to it (@omitted).

We added a line for a classifier that always names the commonest class. On Parkinsons it is right #n.parkinsons.at(0)% of the time, and #n.parkinsons.at(1)
test accuracies lie below it. So that panel mostly ranks classifiers that nobody should use.

#picture("flips")[Annotators simulated by label flips. RMSE is the root mean square error in a method's estimates of the annotators' accuracies.
  Bands are 95% intervals over 30 repeats, and are often thinner than their lines.] <flips>

#picture("noise")[Annotators simulated by model noise, drawn as in @flips. Always naming the commonest class would score far below every curve.] <noise>

== Real crowds <real>

The workers' statistics match the original's (@workers). As it says, most workers give few answers, and a few give very many (@boxes).

#picture("workers")[The workers' numbers of answers and accuracies. Each dot is a worker. A box spans the middle half, with a line at the median.] <boxes>

@table3 is the main result. On music, MVsoft and MA-LR match the original to the last digit, on both the training and the test clips. That
is good evidence that we have the authors' settings, and that they used the coded update. Apart from plain Raykar and the printed MA-LR,
every cell is within #n.gap points of the original.

#ruled(
  ([], over(2)[Sentiment, train], over(2)[Sentiment, test], over(2)[Music, train], over(2)[Music, test], [Method], ..pairs(4)),
  n.table3, placement: none,
)[Accuracy on the real crowds, in percent. Both versions of MA-LR stand beside the original's one row. Music uses the authors' features, and sentiment our recipe.] <table3>

The order of the methods replicates less well. MA-LR is first in all four of the original's columns, and in #("none", "one", "two", "three", "all").at(n.first_in) of ours. On sentiment it stays below the original's
values with each of the #n.counting.at(0) recipes based on plain counts that we ran in full (@readings). Its train accuracy runs from #n.counting.at(1), and its test accuracy from #n.counting.at(2).
We do not know why.

== The baseline that collapsed <collapse>

In the original, plain Raykar falls to chance on both crowds, which it puts down to overfitting. Here that model does about as well as the others.

The original's music figures point to another cause. Its #music.Raykar.paper_train_acc% and #music.Raykar.paper_test_acc% are #n.pop.at(0) of 700 and #n.pop.at(1) of 300 clips.
Those are exactly the numbers of pop clips, and pop is the first class in the authors' order. So their model very probably answered "pop" every time.

A division by zero would do that. Suppose that none of the clips that a worker heard got a vote for jazz. Then the jazz row of their confusion matrix has no
counts, and dividing it by its total gives 0/0. This crowd has dozens of such rows. The computer records "not a number", which spreads to all the weights. Asked for the largest
of ten such values, it returns the first. When we leave the empty rows untreated, we get both of the original's figures exactly. Adding one to every count also removes the
0/0, which would explain why the original's prior cured the collapse.

On sentiment the evidence is weaker. The original's #sentiment.Raykar.paper_train_acc% and #sentiment.Raykar.paper_test_acc% are not the share of either class. They are typical of the small random
weights from which the authors' code starts. Today's version of its optimiser returns those weights unchanged when the loss is not a number. But any classifier that knows nothing would score about the same.

Both accounts are inferences, since we have not seen the code of this baseline. They also need the optimiser to fail in two different ways, by spoiling the weights on music and by leaving them
unchanged on sentiment. We cannot explain that. On music, 0/0 remains our best account of two exact matches. We leave the sentiment case open. What we measured is that the model does not collapse once empty rows are handled.

== librosa in place of Marsyas

We could get the audio of #n.clips.sum() of the 1,000 clips. On those, swapping the authors' features for ours moves no accuracy by more than #n.librosa_gap points (@librosa).

#ruled(([], over(2)[Train], over(2)[Test], [Method], ..([librosa], [Marsyas]) * 2), n.librosa)[Accuracy on music with our features and with the authors', in percent, on the same
  #n.clips.at(0) training and #n.clips.at(1) test clips. Four genres have only ten clips each here, so these values cannot be compared with @table3.] <librosa>

= Do the claims hold? <claims>

We took ten claims from the original, and split each into comparisons between methods, on train and on test accuracy. A comparison _supports_ a claim if
its interval lies on the claimed side. It _contradicts_ the claim if it lies on the other side, and is otherwise _open_.

A claim _holds_ if three quarters of its comparisons support it, and holds _partly_ if over a quarter do. With less support it is _unproven_, or _does not hold_ if over a quarter contradict it. We ask for less where the original says "most" or "can".
Part of this rule was set after we saw the results, and @rule shows what that changes. @verdicts has the verdicts.

#ruled(([Claim], [Support], [Contradict], [Open], [Verdict]), n.claims, columns: (1fr, auto, auto, auto, auto))[The original's claims, in our words, with the number of comparisons of each kind.
  Claims 6 to 8 are about the real crowds, claim 9 is about computation (9a assumes errors word by word), and the others are about the simulations. Except for claim 5, those use the panels of @flips and @noise alone. "Annotator-aware" means MA-LR and Raykar's model.] <verdicts>

*Claim 1: both models beat the votes under most simulated conditions.* This holds. Most of the exceptions are on Annealing, whose classes are very uneven.

*Claim 2: fewer answers do not help.* This holds. The exception is MVhard, which loses up to #n.hurt points when all five annotators answer. With fewer answers
it gains from tied votes, because a tie goes to the first class, and that happens to be the commonest.

*Claim 3: MA-LR loses less than Raykar's model as answers get scarce.* This holds partly. We measured how much MA-LR's lead in test accuracy grows, from many
answers to few. It grows by #n.growth.Annealing on Annealing and by #n.growth.Ionosphere on Ionosphere. On Parkinsons the change is #n.growth.Parkinsons. The result on Annealing depends
on how the starting vote is taken, which the original does not say. At p(label) = 0.2, that choice puts MA-LR's lead anywhere from #n.annealing points.
Plain Raykar trails on Annealing even with every answer, so scarcity is not the only cause there.

*Claim 4: MA-LR can equal Raykar's model even with many answers.* It can, on Annealing and Parkinsons. On the other four data sets of @flips and @noise it mostly loses. In the panels that the original omits, it matches or beats Raykar's model (@omitted).

*Claim 5: the panels that the original omits look like those it shows.* This holds partly (@omitted). The main difference favours MA-LR. In the omitted model-noise panels it is
above Raykar's model in #n.ahead.at("omitted, model noise") conditions, against #n.ahead.at("shown, model noise") in @noise. So there is no sign that the original chose flattering panels.

*Claim 6: on the real crowds, both models are "clearly superior" to the votes.* This holds on the training items. On unseen items, some leads over MVhard are significant,
and none over MVsoft is. @leads compares MA-LR with three rivals, in twelve tests. It is ahead in #n.leads_ahead of them. But after Holm's (1979) correction for the number of tests, only the two leads over MVhard on sentiment remain significant.

#ruled(
  ([], over(2)[Sentiment], over(2)[Music], [Lead over], ..([Test set], [Cross-validated]) * 2), n.leads,
)[MA-LR's lead on unseen items, in points, with 95% intervals. One star: significant when taken alone. Two stars: also after Holm's correction.] <leads>

On sentiment, better labels need not help: at this penalty, training on gold gives a test accuracy of only #n.sentiment_on_gold%. On music, both models do give much better labels for the training
items. Combining MA-LR's classifier with its trust in each answer labels #music.at(coded).consensus_acc% of them rightly, against the vote's #music.MVhard.consensus_acc%.

*Claim 7: without a prior, Raykar's model falls to chance through overfitting.* This does not hold (@collapse). We varied the choices that the original leaves open (@readings).
Under the worst of them, it still scores #n.raykar_worst.sentiment% on sentiment and #n.raykar_worst.music% on music. Chance is 50% and 10%.

*Claim 8: MA-LR beats Raykar's model with a prior.* This is unproven. MA-LR is ahead in all four comparisons on unseen items, but never significantly (@leads).
The test sets could reliably detect a lead of #n.detectable.sentiment points on sentiment, and of #n.detectable.music on music. The original's own lead on sentiment is above #n.detectable.sentiment, so its exact features might give a significant one.

The lead also depends on choices that the original leaves open (@readings). On music it becomes #n.music_lead.scaled if the features are standardised. It becomes #n.music_lead.by_item if each item counts once in training, and not once for each answer.
The protocol of @wins also changes the results for claims 6 and 8. There MA-LR significantly beats MVsoft on music, and significantly loses to Raykar's model on sentiment.

*Claim 9: a hidden true label is intractable for structured outputs.* The original's example is the tagging of names in a sentence (9a). For that example the claim does not hold, provided that annotators err word by word.
Their answers then only change the score of each tag. The standard forward–backward recursion, which moves along the sentence one word at a time, gives the exact sum over all taggings. For #n.chain.length words and #n.chain.n_tags tags it needs #n.chain.forward_backward_terms terms. It
matched the sum over all sequences in #n.chain.n_cases small cases. We did not test the general statement (9b), and do not dispute it.

*Claim 10: higher train accuracy usually brings higher test accuracy and lower RMSE.* This holds. The second part is nearly built in, because each annotator's accuracy is estimated from the classifier's training predictions.

= When does MA-LR win? <wins>

== Ten real crowds

Two crowds cannot show which method is better in general. We found thirteen more public crowds that have gold labels and features, and kept eight. @ten says why. They are no random sample of all crowds.

All ten get one protocol, with three repeats of five folds. Features are standardised, and a tied vote is shared between the tied classes. The penalty is chosen without gold, as the one with which MVsoft best predicts held-out answers. All methods then use it.
We fixed this protocol before the full run, but after a trial on the eight new crowds, so it is not preregistered.

MA-LR differs from Raykar's model both in what is hidden and in its number of parameters. To tell these apart, we add Raykar's model with one accuracy for each annotator. We also add Dawid–Skene, followed by the classifier.

#picture("forest")[MA-LR's lead on ten real crowds, with 95% intervals. Coloured intervals exclude zero, with no correction for their number. The interval of the mean treats the ten
  crowds as the sample. The last panel sets MA-LR beside the same classifier trained on gold.] <forest>

No mean lead is significant (@forest, @means). Over MVsoft it is #n.mean_lead.MVsoft, and over Raykar's model with a prior #n.mean_lead.at(prior). That stays so when we halve or double $sigma$, fix it at 2,
count each item once, or run more rounds of EM. The crowds differ far more than the means do: the lead over Raykar's model with a prior runs from #n.lead_range points. Gold labels would add #n.room points on average.

#ruled(([Mean lead over], [MA-LR], [MA-LR (as printed)]), n.mean_leads)[Mean leads over the ten crowds, in points, with 95% intervals.] <means>

On average, and with standardised features, the penalty may matter more than the method. Choosing $sigma$ for each crowd, in place of the authors' 2, moves the methods' mean accuracy by #n.tuning.

== Does Raykar's model overfit?

We tested the original's explanation on the real answers, in two ways. First we split each worker into made-up workers with five answers each. The answers stay the same, and only the number
of parameters grows. That moves plain Raykar's accuracy by #n.splitting.Raykar. It moves the model with a prior by #n.splitting.at(prior), and MA-LR by #n.splitting.at(coded). So the overfitting is real
but small, and we cannot detect it once there is a prior.

Second, we kept only one answer for each item. MA-LR then leads Raykar's model with a prior by #n.one_answer.mean.at(prior) on average. Most of that comes from music, which has ten classes: #n.one_answer.music.at(prior).
But simply training on the answers does as well on average. The lead over MVsoft is #n.one_answer.mean.MVsoft.

== A map of simulated crowds

With real workers we do not know what went wrong, so we also simulated crowds. Each of 900 items has 50 Gaussian features, and each training item gets three answers. Half the annotators are right 85% of the time.
The others guess, or prefer a favourite class of their own, or share a bias. Those with a shared bias all confuse the same pairs of classes, in the same direction. They do so half of the time if it is mild, and nine times in ten if it is strong.

#picture("map")[MA-LR's lead on simulated crowds, in points: blue if it is ahead, red if behind, and bold if significant. Each row of panels is one kind of bad annotator.
  The prior is the count that Raykar's model adds to each cell, and we take the original's to be 1. Colours stop deepening at 12 points. Each square is the mean of eight repeats of three folds.] <map>

Against guessers, MA-LR beats MVsoft by #n.over_vote points (@map). It beats plain Raykar by up to #n.over_plain, most with many classes and few answers each. That is the original's argument, and it holds here.
But with the add-one prior, Raykar's model is within #n.from_prior points of MA-LR on all these crowds.

Against a shared bias, MA-LR mostly loses to Raykar's model. It trails plain Raykar by up to #n.mild_loss points if the bias is mild, and by #n.strong_loss if it is strong. With two classes and a strong bias, it trails MVsoft too. The original foresees this weakness: one number cannot say _how_ someone errs.
The lack of a hidden true label may add to it, and we did not separate the two causes.

Some of MA-LR's wins are the prior's doing. Take a strong bias, ten classes and five answers each. MA-LR's lead is #n.corner.at("Raykar, prior 1") over Raykar's model with the add-one prior, but #n.corner.at("Raykar, no prior") over the same
model without it. A hundred made-up counts drown an annotator's five real ones.

= Discussion

The original's idea is sound. One number is enough to discount a guesser, and a full table can overfit. But the evidence made the gain look larger than it is. The
collapse of the rival was its most striking result, and on music it was very probably a numerical fault. The remaining leads are a few points at most, and on music they are smaller than the test set can detect.

For someone who must choose a method, our results suggest tuning the penalty first. After that, the methods are close on average, though they can differ on a given crowd. At worst, Raykar's model with a prior was about #n.behind.at(prior) points behind a crowd's best method.
For MVsoft that gap was about #n.behind.MVsoft, and for MA-LR about #n.behind.at(coded). A small gold sample would help to choose. We have not tested this advice on new crowds.

Our study has five main limits.

- We could not compare our Figures 3 to 5 with the original's images.
- Our text features are not the authors', and do not reach their accuracy for MA-LR.
- The settings come from notes on an unverified copy of the code, and the baselines from the original's text alone.
- The ten crowds are a convenience sample. Their intervals still allow a mean lead or loss of two or three points.
- Every classifier here is linear. MA-LR judges annotators by its classifier, so it may gain more than its rivals from a better one.

= Conclusion

The original's accuracies on its two real crowds replicate closely, except for the collapse of plain Raykar. On music that was very probably a division of zero by zero, and on sentiment we do not know. The original's claim that MA-LR is better on real crowds is not established. On ten such crowds we found no average difference.
In simulations, MA-LR does well when bad annotators guess, as it assumes, and badly when they share a strong bias.

In the accompanying software, `make reproduce` and `make supplement` recompute the results, and `make article` builds this report from them. Its notebooks show each step, including the two experiments of @collapse.

#include "references.typ"
#include "appendix.typ"
