_target_: model_based.ModelBased
