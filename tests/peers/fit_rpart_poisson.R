# Fits a Poisson tree to each NAME.csv in the folder given, and writes each row's leaf and rate to NAME.leaves.
# With shrink = 0 a leaf's rate is its plain claims over its years.
for (path in Sys.glob(file.path(commandArgs(trailingOnly = TRUE), "*.csv"))) {
  rows <- read.csv(path, stringsAsFactors = TRUE)
  tree <- rpart::rpart(cbind(years, claims) ~ ., rows, method = "poisson", parms = list(shrink = 0),
                       cp = -1, xval = 0, maxdepth = 4, minsplit = 80, minbucket = 40)
  write.csv(data.frame(leaf = tree$where, rate = predict(tree)), sub("csv$", "leaves", path), row.names = FALSE)
}
