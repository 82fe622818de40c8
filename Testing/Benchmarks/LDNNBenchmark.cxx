// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Trains itk::LDNNClassifier on one table and prints its error on another. suites/ldnn.py runs it.
#include "Timing.h"

#include "itkLDNNClassifier.h"

#include <nlohmann/json.hpp>

#include <fstream>
#include <iostream>

namespace
{
using Classifier = itk::LDNNClassifier<>;

Classifier::TableType
ReadTable(const char * path, Eigen::Index columns)
{
  const auto            bytes = static_cast<Eigen::Index>(std::filesystem::file_size(path));
  Classifier::TableType table(bytes / static_cast<Eigen::Index>(sizeof(float)) / columns, columns);
  std::ifstream(path, std::ios::binary)
    .read(reinterpret_cast<char *>(table.data()), table.size() * static_cast<Eigen::Index>(sizeof(float)));
  return table;
}

stackseg::NetworkOptions
ParseOptions(const char * text)
{
  const nlohmann::json     given = nlohmann::json::parse(text);
  stackseg::NetworkOptions options;
  const auto               read = [&](const char * name, auto & member) { member = given.value(name, member); };
  read("groups", options.groups);
  read("groupSize", options.groupSize);
  read("loss", options.loss);
  read("dropout", options.dropout);
  if (given.contains("epochs"))
  {
    options.epochs = given["epochs"];
  }
  read("learningRate", options.learningRate);
  read("weightDecay", options.weightDecay);
  read("inputNoise", options.inputNoise);
  read("startLength", options.startLength);
  read("scaleEachInput", options.scaleEachInput);
  read("seed", options.seed);
  return options;
}
} // namespace

int
main(int argc, char ** argv)
try
{
  if (argc != 6)
  {
    std::cerr << "Usage: LDNNBenchmark TRAIN TEST COLUMNS THREADS OPTIONS_AS_JSON\n"
                 "Tables are rows of raw 32-bit floats, with the label last.\n";
    return 2;
  }
  const Eigen::Index features = std::stoi(argv[3]) - 1;
  const auto         train = ReadTable(argv[1], features + 1);
  const auto         test = ReadTable(argv[2], features + 1);
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(std::stoi(argv[4]));
  const auto classifier = Classifier::New();
  classifier->SetOptions(ParseOptions(argv[5]));

  const double seconds =
    stackseg::Seconds([&] { classifier->Train(train.leftCols(features), train.col(features).cast<int>()); });

  const Eigen::VectorXi found = classifier->Predict(test.leftCols(features));
  const auto            wrong = static_cast<double>((found.array() != test.col(features).cast<int>().array()).count());
  std::cout << nlohmann::json{ { "error", 100 * wrong / static_cast<double>(test.rows()) }, { "seconds", seconds } }
            << '\n';
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
