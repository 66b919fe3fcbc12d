"""The SVM that most learners are built on: kernels, their cache, and the solvers."""
