#include "core/formats/onnx/dialect.h"
#include "core/ops/text/strings.h"
#include "core/ops/text/tf_idf_vectorizer.h"
#include "core/ops/vision/decode_image.h"

namespace graphstep {

void bindOnnxText(Dialect& onnx) {
    onnx.bind<StringConcat>("StringConcat").inputs({"X", "Y"}).outputs({"Z"});
    onnx.bind<StringSplit>("StringSplit")
        .outputs({"Y", "Z"})
        .field(&StringSplit::delimiter, attribute("delimiter").optional())
        .field(&StringSplit::maxSplits, attribute("maxsplit").optional());
    onnx.bind<StringNormalizer>("StringNormalizer")
        .field(&StringNormalizer::stopWords, attribute("stopwords").optional())
        .ignore({"case_change_action", "is_case_sensitive", "locale"});
    onnx.bind<RegexFullMatch>("RegexFullMatch").ignore({"pattern"});

    using enum TfIdfVectorizer::Weighting;
    onnx.bind<TfIdfVectorizer>("TfIdfVectorizer")
        .field(&TfIdfVectorizer::integerPool, attribute("pool_int64s").optional())
        .field(&TfIdfVectorizer::stringPool, attribute("pool_strings").optional())
        .field(&TfIdfVectorizer::starts, attribute("ngram_counts"))
        .field(&TfIdfVectorizer::columns, attribute("ngram_indexes"))
        .field(&TfIdfVectorizer::minLength, attribute("min_gram_length"))
        .field(&TfIdfVectorizer::maxLength, attribute("max_gram_length"))
        .field(&TfIdfVectorizer::maxSkip, attribute("max_skip_count"))
        .field(&TfIdfVectorizer::weights, attribute("weights").optional())
        .field(&TfIdfVectorizer::weighting, attribute("mode"),
               names<TfIdfVectorizer::Weighting>({{"TF", Count}, {"IDF", Presence}, {"TFIDF", WeightedCount}}));
    onnx.bind<DecodeImage>("ImageDecoder", {.channels = 3})
        .inputs({"encoded_stream"})
        .outputs({"image"})
        .field(&DecodeImage::channels, attribute("pixel_format").optional(),
               names<std::int64_t>({{"RGB", 3}, {"BGR", 3}, {"Grayscale", 1}}));
}

}  // namespace graphstep
