// CLI11's functions, compiled once rather than in each command.
#include <CLI/CLI.hpp>

// Each version has its own set of these files; before 2.3 there were none.
#if __has_include(<CLI/impl/App_inl.hpp>)
#  include <CLI/impl/App_inl.hpp>
#  include <CLI/impl/Config_inl.hpp>
#  include <CLI/impl/Formatter_inl.hpp>
#  include <CLI/impl/Option_inl.hpp>
#  include <CLI/impl/Split_inl.hpp>
#  include <CLI/impl/StringTools_inl.hpp>
#  include <CLI/impl/Validators_inl.hpp>
#endif
#if __has_include(<CLI/impl/Argv_inl.hpp>)
#  include <CLI/impl/Argv_inl.hpp>
#  include <CLI/impl/Encoding_inl.hpp>
#endif
#if __has_include(<CLI/impl/TypeTools_inl.hpp>)
#  include <CLI/impl/TypeTools_inl.hpp>
#endif
#if __has_include(<CLI/impl/ExtraValidators_inl.hpp>)
#  include <CLI/impl/ExtraValidators_inl.hpp>
#endif
