package main

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiml/learn"
)

func kmeansCommand() *cobra.Command {
	var s learn.KMeans
	cmd := fitCommand("kmeans", "Cluster the rows by k-means", noAnswer, func(ctx context.Context, t *task) error {
		s.Progress = t.progress
		c, err := s.Fit(ctx, t.x)
		if err != nil {
			return err
		}
		t.Model = c
		t.add("converged", c.Converged)
		t.add("inertia", c.Inertia)
		t.add("sizes", c.Sizes)
		t.add("centres", newGrid(numbered("cluster", s.K), t.Features, c.Centres))
		return nil
	})
	cmd.Flags().IntVarP(&s.K, "clusters", "k", 8, "how many clusters to find")
	cmd.Flags().IntVar(&s.MaxSteps, "steps", 300, "the most steps to take")
	cmd.Flags().Uint64Var(&s.Seed, "seed", 0, "chooses the start")
	return cmd
}

func pcaCommand() *cobra.Command {
	var s learn.PCA
	cmd := fitCommand("pca", "Find the principal components", noAnswer, func(ctx context.Context, t *task) error {
		c, err := s.Fit(ctx, t.x)
		if err != nil {
			return err
		}
		t.Model = c
		t.add("variances", c.Variances)
		t.add("shares", floats.ScaleTo(slices.Clone(c.Variances), 1/cmp.Or(c.Total, 1), c.Variances))
		t.add("axes", newGrid(numbered("component", c.Axes.Rows), t.Features, c.Axes))
		return nil
	})
	cmd.Flags().IntVarP(&s.K, "components", "k", 0, "how many to keep (default: all)")
	return cmd
}

func rbmCommand() *cobra.Command {
	var s learn.RBM
	cmd := fitCommand("rbm", "Train a restricted Boltzmann machine", noAnswer, func(ctx context.Context, t *task) error {
		var last float64
		s.Progress = func(epoch int, loss float64) { last = loss; t.progress(epoch, loss) }
		m, err := s.Fit(ctx, t.x)
		t.Model = m
		t.add("reconstruction error", last)
		return err
	})
	cmd.Flags().IntVar(&s.Hidden, "hidden", 16, "the number of hidden units")
	cmd.Flags().IntVar(&s.Epochs, "epochs", 20, "passes over the rows")
	cmd.Flags().IntVar(&s.Batch, "batch", 16, "rows in each step")
	cmd.Flags().Float64Var(&s.Rate, "rate", 0.1, "the learning rate")
	cmd.Flags().Uint64Var(&s.Seed, "seed", 0, "chooses the start and the samples")
	return cmd
}

func linregCommand() *cobra.Command {
	var s learn.LeastSquares
	cmd := fitCommand("linreg", "Fit a linear or ridge regression", target, func(ctx context.Context, t *task) error {
		r, err := s.Fit(ctx, t.x, t.targets)
		if err != nil {
			return err
		}
		t.Model = r
		got, err := r.Predict(ctx, t.x)
		if err != nil {
			return err
		}
		if slices.Min(t.targets) < slices.Max(t.targets) {
			unit := 1 / floats.Norm(t.targets, math.Inf(1)) // so that the squares do not overflow
			t.add("training r2", stat.RSquaredFrom(floats.ScaleTo(got, unit, got), floats.ScaleTo(slices.Clone(got), unit, t.targets), nil))
		}
		t.add("intercept", r.Intercept)
		t.add("weights", grid{[]string{"weight"}, t.Features, [][]float64{r.Weights}})
		return nil
	})
	cmd.Flags().Float64Var(&s.Ridge, "ridge", 0, "the penalty on the squared weights")
	cmd.Flags().BoolVar(&s.NoIntercept, "no-intercept", false, "fit through the origin")
	return cmd
}

// A classifier is a model that predicts classes.
type classifier interface {
	learn.Model
	Predict(context.Context, learn.Matrix, ...kiln.Option) ([]int, error)
}

func classifierCommand(name, short string, fit func(context.Context, *task) (classifier, error)) *cobra.Command {
	return fitCommand(name, short, class, func(ctx context.Context, t *task) error {
		model, err := fit(ctx, t)
		if err != nil {
			return err
		}
		t.Model = model
		every := 1
		if _, slow := model.(*learn.Neighbours); slow {
			every = (t.x.Rows-1)/2000 + 1
		}
		got, err := model.Predict(ctx, learn.Matrix{Rows: (t.x.Rows-1)/every + 1, Cols: t.x.Cols, Stride: every * t.x.Cols, Data: t.x.Data})
		if err != nil {
			return err
		}
		right := 0
		for i, code := range got {
			if code == t.codes[i*every] {
				right++
			}
		}
		t.add("rows scored", len(got))
		t.add("training accuracy", float64(right)/float64(len(got)))
		switch m := model.(type) {
		case *learn.Classifier:
			t.add("converged", m.Converged)
			t.add("intercepts", m.Intercepts)
			t.add("weights", newGrid(t.Classes, t.Features, m.Weights))
		case *learn.Gaussians:
			t.add("priors", m.Priors)
			t.add("means", newGrid(t.Classes, t.Features, m.Means))
		}
		return nil
	})
}

func descentFlags(cmd *cobra.Command, c *float64, steps *int) *cobra.Command {
	cmd.Flags().Float64VarP(c, "cost", "C", 1, "the weight of the loss against the penalty on the weights")
	cmd.Flags().IntVar(steps, "steps", 1000, "the most steps to take")
	return cmd
}

func logregCommand() *cobra.Command {
	var s learn.Logistic
	return descentFlags(classifierCommand("logreg", "Classify by logistic regression", func(ctx context.Context, t *task) (classifier, error) {
		s.Progress = t.progress
		return s.Fit(ctx, t.x, t.codes)
	}), &s.C, &s.MaxSteps)
}

func svmCommand() *cobra.Command {
	var s learn.SVM
	return descentFlags(classifierCommand("svm", "Classify by a linear support vector machine", func(ctx context.Context, t *task) (classifier, error) {
		s.Progress = t.progress
		return s.Fit(ctx, t.x, t.codes)
	}), &s.C, &s.MaxSteps)
}

func gdaCommand() *cobra.Command {
	var s learn.GDA
	cmd := classifierCommand("gda", "Classify by Gaussian discriminant analysis", func(ctx context.Context, t *task) (classifier, error) {
		return s.Fit(ctx, t.x, t.codes)
	})
	cmd.Flags().Float64Var(&s.Shrinkage, "shrinkage", 1e-9, "the share of each column's variance that is added to the covariance")
	return cmd
}

func bayesCommand() *cobra.Command {
	var counts bool
	var smoothing float64
	cmd := classifierCommand("bayes", "Classify by naive Bayes", func(ctx context.Context, t *task) (classifier, error) {
		if counts {
			return learn.MultinomialBayes{Smoothing: smoothing}.Fit(ctx, t.x, t.codes)
		}
		return learn.GaussianBayes{Smoothing: smoothing}.Fit(ctx, t.x, t.codes)
	})
	cmd.Flags().BoolVar(&counts, "counts", false, "the features are counts rather than measurements")
	cmd.Flags().Float64Var(&smoothing, "smoothing", 0, "added to each count (default 1), or the share of the largest variance added to all (default 1e-9)")
	return cmd
}

func knnCommand() *cobra.Command {
	var s learn.KNN
	cmd := classifierCommand("knn", "Classify by the nearest neighbours", func(ctx context.Context, t *task) (classifier, error) {
		return s.Fit(ctx, t.x, t.codes)
	})
	cmd.Flags().IntVarP(&s.K, "neighbours", "k", 5, "how many vote")
	return cmd
}
