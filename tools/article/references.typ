#heading(numbering: none)[References]

We read only the first of these. The other citations are second-hand: we know them from the original, from software that implements them, or as standard references.

#set text(size: 9pt)
#set par(hanging-indent: 1.5em, spacing: 0.75em)

Rodrigues, F., Pereira, F. and Ribeiro, B. (2013). Learning from multiple annotators: distinguishing good from random labelers. _Pattern Recognition Letters_ 34(12), 1428–1436. doi:10.1016/j.patrec.2013.05.012.

Agresti, A. and Min, Y. (2005). Simple improved confidence intervals for comparing matched proportions. _Statistics in Medicine_ 24(5), 729–740.

Dawid, A. P. and Skene, A. M. (1979). Maximum likelihood estimation of observer error-rates using the EM algorithm. _Journal of the Royal Statistical Society, Series C_ 28(1), 20–28.

Holm, S. (1979). A simple sequentially rejective multiple test procedure. _Scandinavian Journal of Statistics_ 6(2), 65–70.

Hovy, D., Berg-Kirkpatrick, T., Vaswani, A. and Hovy, E. (2013). Learning whom to trust with MACE. _Proceedings of NAACL-HLT_, 1120–1130.

McNemar, Q. (1947). Note on the sampling error of the difference between correlated proportions or percentages. _Psychometrika_ 12(2), 153–157.

Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. _Machine Learning_ 52(3), 239–281.

Pang, B. and Lee, L. (2005). Seeing stars: exploiting class relationships for sentiment categorization with respect to rating scales. _Proceedings of ACL_, 115–124.

Raykar, V., Yu, S., Zhao, L., Valadez, G., Florin, C., Bogoni, L. and Moy, L. (2010). Learning from crowds. _Journal of Machine Learning Research_ 11, 1297–1322.

Rodrigues, F. and Pereira, F. (2018). Deep learning from crowds. _Proceedings of the Thirty-Second AAAI Conference on Artificial Intelligence_.

Rodrigues, F., Pereira, F. and Ribeiro, B. (2014). Sequence labeling with multiple annotators. _Machine Learning_ 95(2), 165–181.

Simonsohn, U., Simmons, J. and Nelson, L. (2020). Specification curve analysis. _Nature Human Behaviour_ 4, 1208–1214.

Tzanetakis, G. and Cook, P. (2002). Musical genre classification of audio signals. _IEEE Transactions on Speech and Audio Processing_ 10(5), 293–302.

Yan, Y., Rosales, R., Fung, G., Schmidt, M., Valadez, G., Bogoni, L., Moy, L. and Dy, J. (2010). Modeling annotator expertise: learning when everybody knows a bit of something. _Journal of Machine Learning Research_ 9, 932–939.
