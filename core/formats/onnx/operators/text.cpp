#include "core/formats/onnx/dialect.h"
#include "core/ops/text/strings.h"
#include "core/ops/text/tf_idf_vectorizer.h"
#include "core/ops/vision/decode_image.h"

namespace graphstep {

void bindOnnxText(Dialect& onnx) {
    onnx.bind<StringJoin>("StringConcat").inputs({"X", "Y"}).outputs({"Z"});
    onnx.bind<StringSplit>("StringSplit")
        .outputs({"Y", "Z"})
        .field(&StringSplit::delimiter, attribute("delimiter").optional())
        .field(&StringSplit::maxCuts, attribute("maxsplit").optional());
    onnx.bind<StringFilter>("StringNormalizer")
        .field(&StringFilter::stopWords, attribute("stopwords").optional())
        .ignore({"case_change_action", "is_case_sensitive", "locale"});
    onnx.bind<StringMatch>("RegexFullMatch").ignore({"pattern"});

    using enum NgramCounts::Weighting;
    onnx.bind<NgramCounts>("TfIdfVectorizer")
        .field(&NgramCounts::integerPool, attribute("pool_int64s").optional())
        .field(&NgramCounts::stringPool, attribute("pool_strings").optional())
        .field(&NgramCounts::starts, attribute("ngram_counts"))
        .field(&NgramCounts::columns, attribute("ngram_indexes"))
        .field(&NgramCounts::minLength, attribute("min_gram_length"))
        .field(&NgramCounts::maxLength, attribute("max_gram_length"))
        .field(&NgramCounts::maxSkip, attribute("max_skip_count"))
        .field(&NgramCounts::weights, attribute("weights").optional())
        .field(&NgramCounts::weighting, attribute("mode"),
               names<NgramCounts::Weighting>({{"TF", Count}, {"IDF", Presence}, {"TFIDF", WeightedCount}}));
    onnx.bind<DecodeImage>("ImageDecoder", {.channels = 3})
        .inputs({"encoded_stream"})
        .outputs({"image"})
        .field(&DecodeImage::channels, attribute("pixel_format").optional(),
               names<std::int64_t>({{"RGB", 3}, {"BGR", 3}, {"Grayscale", 1}}));
}

}  // namespace graphstep
